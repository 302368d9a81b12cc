-- Makes the shopping cart that other scripts are given. ARGV[3] names its format.
local items = {}
for i = 1, tonumber(ARGV[1]) do
  items[i] = {sku = 'SKU-' .. i * 7717, title = 'The "' .. ARGV[2] .. '" no. ' .. i, price = 4.99 + i * 1.25, quantity = i % 3 + 1,
    gift = i % 5 == 0, tags = {'sale', 'size-' .. i % 4}}
end
local cart = {id = 90210, updated = 1773310027123, currency = 'EUR', items = items,
  customer = {name = ARGV[2], email = ARGV[2] .. '@example.com', page = 'https://example.com/u/' .. ARGV[2]}}
return ARGV[3] == 'json' and cjson.encode(cart) or cmsgpack.pack(cart)
