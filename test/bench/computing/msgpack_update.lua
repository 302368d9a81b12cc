-- A shopping cart with one more of its first item.
local cart = cmsgpack.unpack(ARGV[2])
cart.items[1].quantity = cart.items[1].quantity + 1
cart.updated = cart.updated + 1000
return cmsgpack.pack(cart)
