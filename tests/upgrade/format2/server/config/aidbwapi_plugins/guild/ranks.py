FIRST = "novice"
