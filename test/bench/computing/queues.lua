-- A window of the latest items, a list with the newest first, and a stack.
local n = tonumber(ARGV[1])
local window, newest, stack, total = {}, {}, {}, 0
for i = 1, n do
  table.insert(window, i)
  if #window > 20 then table.insert(stack, table.remove(window, 1)) end
  if i % 10 == 0 then table.insert(newest, 1, i) end
end
while #stack > 0 do total = total + table.remove(stack) end
return total + #newest
