-- The module's job as a script: check the URL, hash it, claim the key, rehash on a collision.
local url, digits = ARGV[1], '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ'
if not url:find('^https?://[^/]') then
  return redis.error_reply('BADURL')
end
for attempt = 0, 31 do
  local hash = tonumber(redis.sha1hex(attempt == 0 and url or url .. '[DUP]' .. attempt):sub(1, 12), 16)
  local code = ''
  for _ = 1, 7 do
    local digit = hash % 62
    code, hash = code .. digits:sub(digit + 1, digit + 1), (hash - digit) / 62
  end
  local held = redis.call('SET', 'ctrl:{' .. code .. '}', url, 'NX', 'GET')
  if not held or held == url then
    return code
  end
end
return redis.error_reply('ERR no free code')
