-- A token bucket under random arrivals, and the primes up to the size.
local n = tonumber(ARGV[1])
local tokens, allowed, seed = 10, 0, 7
for _ = 1, n do
  seed = (seed * 1103 + 12345) % 65536
  tokens = math.min(10, tokens + seed / 65536 * 1.5)
  if tokens >= 1 then
    tokens = tokens - 1
    allowed = allowed + 1
  end
end
local primes = 0
for candidate = 2, n do
  local divisor = 2
  while divisor * divisor <= candidate and candidate % divisor ~= 0 do
    divisor = divisor + 1
  end
  if divisor * divisor > candidate then primes = primes + 1 end
end
return {allowed, primes}
