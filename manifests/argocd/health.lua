-- Argo CD health of a Gate or a ClusterGate. It calls no Lua library.
local status = obj.status or {}

-- A verdict on an earlier spec says nothing about this one, whether good or bad.
if status.observedGeneration == nil or status.observedGeneration ~= obj.metadata.generation then
  return { status = "Progressing", message = "Waiting for the gate controller to evaluate this spec" }
end

local conditions = status.conditions or {}
local byType = {}
for i = 1, #conditions do
  byType[conditions[i].type] = conditions[i]
end
local opened, stalled = byType.Opened or {}, byType.Stalled or {}

if stalled.status == "True" then
  return { status = "Degraded", message = stalled.message }
end
if opened.status == "True" then
  return { status = "Healthy", message = opened.message }
end

local function hasPassed()
  local passed = status.passedRevisions or {}
  for i = 1, #passed do
    if passed[i].revision == status.revision then
      return true
    end
  end
  return false
end

-- A return to a revision that passed earlier has yet to be deployed. The history is newest first.
local function hasOpenedSinceRevisionWasSet()
  local history = status.history or {}
  for i = 1, #history do
    if history[i].revision ~= status.revision then
      return false
    end
    if history[i].state == "Opened" then
      return true
    end
  end
  return false
end

-- A time window holds back the next revision, and says nothing against the one that it has let through.
if status.opensAt ~= nil and hasPassed() and hasOpenedSinceRevisionWasSet() then
  return { status = "Healthy", message = "Revision " .. status.revision .. " has passed. The gate opens again at " .. status.opensAt }
end
return { status = "Progressing", message = opened.message }
