NAME = "AI DataBase wAPI bridge"
VERSION = "0.1.0"
