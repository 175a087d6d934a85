"""The program's name and version."""

NAME = "AI DataBase wAPI bridge"
VERSION = "0.3.0"
