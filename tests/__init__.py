import re

from tests.standin.inbox import Inbox

# The welcome comes at some moment after each join, in the middle of whatever a test is about.
Inbox.set_aside = re.compile(r"This server has an AI|На сервере есть ИИ|このサーバーには ?AI")
