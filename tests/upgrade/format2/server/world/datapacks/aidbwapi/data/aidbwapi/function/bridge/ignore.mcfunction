# The callback of a request that has nobody to answer.
return 1
