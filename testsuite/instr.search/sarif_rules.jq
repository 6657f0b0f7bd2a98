# Prints each breach of SARIF 2.1.0 in a log. For the kinds of object that instr writes, the table has
# the schema's rules: the required keys, and the type of each key in use. The standard's text adds the
# rules at the end.

def text: type == "string";
def one_of($choices): . as $value | any($choices[]; . == $value);

def kinds: {
  log: {required: ["version", "runs"], keys: {"$schema": "text", version: "version", runs: ["run"]}},
  run: {required: ["tool"], keys: {tool: "tool", results: ["result"], invocations: ["invocation"]}},
  tool: {required: ["driver"], keys: {driver: "component"}},
  component: {required: ["name"], keys: {name: "text", version: "text", rules: ["rule"]}},
  rule: {required: ["id"], keys: {id: "text", shortDescription: "message"}},
  message: {required: ["text"], keys: {text: "message text"}},
  invocation: {required: ["executionSuccessful"],
    keys: {executionSuccessful: "flag", toolExecutionNotifications: ["notification"]}},
  notification: {required: ["message"], keys: {level: "level", message: "message"}},
  result: {required: ["message"],
    keys: {ruleId: "text", ruleIndex: "index", level: "level", message: "message", locations: ["location"],
      relatedLocations: ["location"], stacks: ["stack"], partialFingerprints: "texts", baselineState: "state",
      suppressions: ["suppression"], properties: "texts"}},
  suppression: {required: ["kind"], keys: {kind: "suppression kind"}},
  stack: {required: ["frames"], keys: {message: "message", frames: ["frame"]}},
  frame: {required: [], keys: {location: "location"}},
  location: {required: [], keys: {physicalLocation: "physical", logicalLocations: ["logical"], message: "message"}},
  physical: {required: ["artifactLocation"], keys: {artifactLocation: "artifact", region: "region"}},
  artifact: {required: [], keys: {uri: "relative URI", uriBaseId: "text"}},
  region: {required: ["startLine"], keys: {startLine: "line"}},
  logical: {required: [], keys: {fullyQualifiedName: "text", kind: "text"}}
};

def is_value($kind): {
  text: text,
  texts: (type == "object" and all(.[]; text)),
  flag: (type == "boolean"),
  index: (type == "number" and . >= -1),
  line: (type == "number" and . >= 1),
  version: (. == "2.1.0"),
  level: one_of(["none", "note", "warning", "error"]),
  state: one_of(["new", "unchanged", "updated", "absent"]),
  "suppression kind": one_of(["inSource", "external"]),
  "message text": (text and . != "" and (gsub("\\{\\{|\\}\\}"; "") | test("[{}]") | not)),
  "relative URI": (text and test("^([-\\w.~]|%[0-9A-F]{2})([-\\w.~/]|%[0-9A-F]{2})*$") and (test("(^|/)\\.\\./") | not))
}[$kind];

def breaches($kind):
  if $kind | type == "array" then
    if type == "array" then .[] | breaches($kind[0]) else "\(.) is no list" end
  elif kinds[$kind] == null then select(is_value($kind) | not) | "\(.) is no \($kind)"
  elif type != "object" then "\(.) is no \($kind)"
  else kinds[$kind] as $rules
    | ($rules.required - keys | .[] | "a \($kind) lacks \(.)"),
      (to_entries[] | .key as $key
        | if $rules.keys[$key] then .value | breaches($rules.keys[$key]) else "a \($kind) has \($key)" end)
  end;

def repeats: select(length != (unique | length)) | "a list has an item twice: \(.)";

breaches("log"),
(.runs[] | .tool.driver.rules as $rules
  | ($rules | repeats),
    (.results[] | (.stacks, .relatedLocations | repeats),
      (select($rules[.ruleIndex].id != .ruleId) | "ruleIndex is not that of \(.ruleId)")),
    (.results | map([has("baselineState"), has("suppressions")]) | unique | select(length > 1)
      | "only some results have a baselineState or suppressions"))
