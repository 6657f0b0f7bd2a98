# A JSON report with every measure, for the tests in this folder to start from.
#
#   main 1000 ns ─┬─ parse 600 ─┬─ Vec::push<int> 200 ── grow 50
#                 │             └─ Vec::push<long> 100
#                 └─ emit 300 ──── Vec::push<int> 120

foreach name {COLUMNS LINES NO_COLOR} { unset -nocomplain env($name) }

proc write_sample {} {
    write_file sample.jq {
        def f($name; $symbol; $file; $line): {$name, $symbol, file: "/b/\($file)", $line};
        [f("main"; "main"; "src/main.c"; 3), f("parse"; "parse"; "src/parse.c"; 10),
         f("emit"; "emit"; "src/main.c"; 20), f("Vec::push"; "_ZN3VecIiE4pushEi"; "lib/vec.h"; 5),
         f("Vec::push"; "_ZN3VecIlE4pushEl"; "lib/vec.h"; 5), f("grow"; "grow"; "lib/vec.h"; 30),
         f("unused"; "unused"; "src/parse.c"; 40)] as $f |
        def scope($i; $metric; $unit; $calls; $accumulated; $flat):
          $f[$i] + {$metric, $unit, $calls, $accumulated, $flat};
        def time($i; $calls; $all; $flat): scope($i; "time"; "ns"; $calls; $all; $flat);
        def node($scope; $parent; $calls; $accumulated; $flat):
          {$scope, $parent, $calls, $accumulated, $flat};
        {format: "instr-report", version: 1,
         processes: [{program: "prog", host: "h", pid: 7, finished: true}],
         functions: [[1, 10, 4, 1500, 480, 5, 0] | to_entries[] | $f[.key] + {calls: .value, exact: true}],
         counters: [{name: "fold", spec: "fold:1:2", hits: 9, executed: 2}],
         statistics: [{group: "opt", name: "folded", description: "Folded", kind: "sum", value: -12}],
         events: [{name: "size", count: 3, sum: 7.5, min: 1, max: 4}],
         scopes: [time(0; 1; 1000; 100), time(1; 10; 600; 300), time(2; 4; 300; 180),
                  time(3; 1500; 320; 270), time(4; 480; 100; 100), time(5; 5; 50; 50),
                  scope(1; "memory"; "bytes"; 10; 4096; 96), scope(5; "memory"; "bytes"; 5; 4000; 4000)],
         paths: [node(0; null; 1; 1000; 100), node(1; 0; 10; 600; 300), node(2; 0; 4; 300; 180),
                 node(3; 1; 1000; 200; 150), node(4; 1; 480; 100; 100), node(3; 2; 500; 120; 120),
                 node(5; 3; 5; 50; 50), node(6; null; 10; 4096; 96), node(7; 7; 5; 4000; 4000)],
         loops: [{function: "parse", file: "/b/src/parse.c", line: 12, entries: 10, iterations: 70,
                  max: 7, histogram: [0, 0, 0, 10]}]}
    }
    sh "jq -n -f sample.jq >s.json"
}

# Writes a changed copy of the sample.
proc edit_sample {name edit} {
    write_file edit.jq $edit
    sh "jq -f edit.jq s.json >$name"
}

proc lines_of {text} { llength [split $text \n] }

# Runs a command on a terminal of that size, and returns what it printed.
proc on_terminal {rows columns command} {
    write_file terminal.sh "stty rows $rows cols $columns; $command"
    string map {\r\n \n} [sh "TERM=xterm script -qec 'bash terminal.sh' /dev/null"]
}
