-- Events, each as a message of its own.
local bytes = 0
for i = 1, tonumber(ARGV[1]) do
  bytes = bytes + #cjson.encode({event = 'progress', id = 1000 + i, share = i / 64, data = {worker = ARGV[2], steps = {1, 2, i}, done = false}})
end
return bytes
