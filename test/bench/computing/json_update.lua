-- A shopping cart with one more of its first item.
local cart = cjson.decode(ARGV[2])
cart.items[1].quantity = cart.items[1].quantity + 1
cart.updated = cart.updated + 1000
return cjson.encode(cart)
