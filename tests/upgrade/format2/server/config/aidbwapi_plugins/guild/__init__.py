from dataclasses import dataclass

from bridge import Account, Limit

from . import ranks


@dataclass
class Settings:
    motto: str = ""


def setup(bridge):
    settings = bridge.own_settings(Settings)
    guild = bridge.register_category("guild")
    bridge.register_category("mail", private=True)
    bridge.register_category("diary", private=True, in_world=False)

    @bridge.trigger("!bard")
    async def bard(chat):
        await chat.reply(await bridge.request_ai(chat.text, conversation="song"))

    @bridge.trigger("!tavern")
    async def tavern(chat):
        await chat.reply(await bridge.request_ai(chat.text, conversation="tavern", shared=True))

    @bridge.trigger("!enlist")
    async def enlist(chat):
        is_new = await bridge.is_first_time(chat.player, "enlisted")
        if is_new:
            with bridge.private_file("members.txt").open("a") as members:
                members.write(f"{chat.player.name} ")
        members = bridge.private_file("members.txt").read_text()
        await chat.reply(f"{settings.motto}, {ranks.FIRST if is_new else 'veteran'}: {members}")

    @bridge.trigger("!wage")
    async def wage(chat):
        await bridge.spend(Limit(Account("wage", chat.player.uuid), 1, seconds=7 * 86_400))
        await chat.reply("Paid.")

    @bridge.every(seconds=86_400)
    async def tax():
        guild.global_db.update("taxes", lambda taxes: taxes + 1, 0)
