NAME = "AI DataBase wAPI bridge"
VERSION = "0.3.0"
