-- Orders added up by customer.
local n = tonumber(ARGV[1])
local customers = {}
for i = 1, n do
  local name = 'customer:' .. i * 31 % 97
  local customer = customers[name]
  if not customer then
    customer = {orders = 0, spent = 0}
    customers[name] = customer
  end
  customer.orders = customer.orders + 1
  customer.spent = customer.spent + i % 50
end
local means, best = {}, 0
for name, customer in pairs(customers) do means[name] = customer.spent / customer.orders end
for _, mean in pairs(means) do best = math.max(best, mean) end
return best
