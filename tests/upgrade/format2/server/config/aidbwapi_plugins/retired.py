def setup(bridge):
    bridge.register_category("retired")
