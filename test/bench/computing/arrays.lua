-- A moving average of samples, and how many lie above it.
local n = tonumber(ARGV[1])
local samples, averages, sum = {}, {}, 0
for i = 1, n do samples[i] = i * 37 % 101 end
for i = 1, #samples do
  sum = sum + samples[i]
  if i > 10 then sum = sum - samples[i - 10] end
  averages[#averages + 1] = sum / 10
end
local above = 0
for i, average in ipairs(averages) do
  if samples[i] > average then above = above + 1 end
end
return above
