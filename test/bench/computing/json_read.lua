-- The total of a shopping cart.
local total = 0
for _, item in ipairs(cjson.decode(ARGV[2]).items) do total = total + item.price * item.quantity end
return total
