-- wrk's script for bench/gate/flow. The mode names a body, with ":COUNT" to stop after so many for each member.
local mode, label, key, limit
local tokens, sent, answered = {}, 0, 0
unexpected = 0

---@param args string[] the mode, a label for this run, the gateway key, and the file of tokens
function init(args)
  label, key = args[2], args[3]
  for token in io.lines(args[4]) do table.insert(tokens, token) end
  mode, limit = args[1]:match("(%a+):?(%d*)")
  limit = limit ~= "" and tonumber(limit) * #tokens or math.huge
end

local bodies = {
  turn = '{"correlation_id":"%s-%d","message":"Please send my order to Gartenstrasse 12, Potsdam."}',
  read = '{"tool":"list_orders","args":{},"correlation_id":"%s-%d"}',
  move = '{"tool":"change_address","idempotency_key":"%s-%d",'
    .. '"args":{"order_id":"O-1","street":"Gartenstrasse 12","note":"Ring twice."}}',
  write = '{"tool":"change_address","idempotency_key":"%s-%d",'
    .. '"args":{"order_id":"O-1","street":"Gartenstrasse 12","note":"Ring twice, and ask for flat %d-%s."}}',
}

---@return string
function request()
  sent = sent + 1
  local headers = { ["Interlock-Key"] = key, Authorization = "Bearer " .. tokens[sent % #tokens + 1] }
  return wrk.format("POST", mode == "turn" and "/v1/turns" or "/v1/intents", headers, bodies[mode]:format(label, sent, sent, label:sub(-6)))
end

---@param status integer
function response(status)
  if status ~= 200 then unexpected = unexpected + 1 end
  answered = answered + 1
  if answered >= limit then os.exit(unexpected) end
end

local thread
function setup(t) thread = t end

function done(summary, latency)
  print("result", summary.requests, summary.duration, latency:percentile(99), thread:get("unexpected") + summary.errors.timeout)
end
