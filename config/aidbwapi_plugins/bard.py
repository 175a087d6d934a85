def setup(bridge):
    guild = bridge.register_category("guild_mod")

    @bridge.trigger("!bard")
    async def bard(chat):
        songs = guild.player_db.get(chat.player.uuid, "songs", 0) + 1
        guild.player_db.set(chat.player.uuid, "songs", songs)
        guild.global_db.set("last_singer", chat.player.name)
        await chat.reply(await bridge.request_ai(f"Sing about {chat.text}"))
