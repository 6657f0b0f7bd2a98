-- Calls, tables, sorting, patterns and coroutines. The argument is how many rounds.
local function fib(n)
  if n < 2 then return n end
  return fib(n - 1) + fib(n - 2)
end

local total = 0
for _ = 1, tonumber(arg[1]) do
  total = total + fib(18)
  local items = {}
  for i = 1, 1500 do items[#items + 1] = {weight = (i * 7919) % 1000, name = "k" .. i} end
  table.sort(items, function(a, b) return a.weight < b.weight end)
  local parts = {}
  for i, item in ipairs(items) do parts[i] = string.format("%s=%d", item.name, item.weight) end
  local text = table.concat(parts, ",")
  for name, weight in text:gmatch("(%w+)=(%d+)") do total = total + #name + tonumber(weight) end
  total = total + #text:gsub("k(%d)", string.upper)
  local counter = coroutine.wrap(function() for i = 1, 200 do coroutine.yield(i) end end)
  for _ = 1, 200 do total = total + counter() end
end
print(total)
