# What the tests of bisect share.

proc bisect {arguments filter} {
    sh "instr bisect --format=json $arguments >found.json 2>log; jq -c '$filter' found.json"
}

# The status, then what it said beside its runs.
proc refusal {arguments} {
    sh "instr bisect $arguments >found 2>log && echo 0 || echo \$?; cat found; matching -v '^instr: run' log"
}

proc runs {} { sh "grep -c '^instr: run' log" }
proc replay_status {} { sh {sh -c "$(jq -r .replay found.json)" >/dev/null 2>&1 || echo $?} }
