$function $(callback)
