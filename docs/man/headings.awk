# Puts instr's help in the shape that help2man knows.

# A line is held back until its continuations have joined it.
function emit(text) { if (NR > 1) print held; held = text }

sub(/^usage: /, "") { emit("Usage: " $0); part = "usage"; next }
part == "usage" && sub(/^ +instr /, "") { emit("  or:  instr " $0); next }
part != "example" && sub(/^       +/, "") { held = held " " $0; next }
part == "usage" { part = "description" }

sub(/^examples?: */, "") { part = "example"; emit("Examples:") }
part == "example" {
  # help2man sets a line as it stands if it starts with a $.
  if (!sub(/^ +instr /, "instr ") && sub(/^ +/, "") && held ~ /\$/) held = held " " $0
  else if ($0 != "") emit("  $ " $0)
  next
}

/^  +-/ && part == "description" { part = "options"; if (held == "") emit("Options:") }
/^Keys:$/ { $0 = "*Keys*\n" }
/^Variables:$/ { $0 = "Environment:" }
# It knows lists of two columns, so a third makes the first two one term.
/^  [^ -].*[^ ]  +[^ ].*[^ ]  +[^ ]/ { $0 = substr($0, 3); sub(/  +/, ", "); $0 = "  " $0 }
# Two spaces must part a term from its meaning.
match($0, /^  +(-[A-Za-z], )?-[^ ]+ /) || (page == "instr" && match($0, /^  [a-z+-]+ /)) {
  $0 = substr($0, 1, RLENGTH) " " substr($0, RLENGTH + 1)
}
{ emit($0) }
END { print held }
