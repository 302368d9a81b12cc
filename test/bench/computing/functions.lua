-- Recursion, closures and methods.
local n = tonumber(ARGV[1])
local function gcd(a, b)
  if b == 0 then return a end
  return gcd(b, a % b)
end
local function map(items, f)
  local mapped = {}
  for i, item in ipairs(items) do mapped[i] = f(item) end
  return mapped
end
local function adder(step) return function(x) return x + step end end
local Counter = {}
Counter.__index = Counter
function Counter.new() return setmetatable({total = 0}, Counter) end
function Counter:add(x) self.total = self.total + x end
local counter, items = Counter.new(), {}
for i = 1, n do items[i] = adder(i)(gcd(i, 360)) end
for _, x in ipairs(map(items, adder(2))) do counter:add(x) end
return counter.total
