-- SHORTEN.CREATE as a script: one owned link with a random code for each id. It does not steer.
local id, url, digits = ARGV[1], ARGV[2], '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ'
if not url:find('^https?://[^/]') then
  return redis.error_reply('BADURL')
end
local id_key, digest = 'ctrl:{ids}:id:' .. id, redis.sha1hex(url):sub(1, 16)
local receipt = redis.call('GET', id_key)
if receipt then
  if receipt:sub(-16) ~= digest then
    return redis.error_reply('TAKEN')
  end
  local code = receipt:sub(1, 7)
  if redis.call('HGET', 'ctrl:{' .. code .. '}', 'id') == id then
    return code
  end
end
for _ = 1, 64 do
  local code = ''
  for _ = 1, 7 do
    local digit = math.random(62)
    code = code .. digits:sub(digit, digit)
  end
  local key = 'ctrl:{' .. code .. '}'
  if redis.call('EXISTS', key) == 0 then
    redis.call('HSET', key, 'format', 1, 'url', url, 'created', redis.call('TIME')[1], 'id', id)
    redis.call('SET', id_key, code .. ' 0 ' .. digest)
    return code
  end
end
return redis.error_reply('ERR no free code')
