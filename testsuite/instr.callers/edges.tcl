# The edges, as sorted CALLER>CALLEE=CALLS words. `end` names one, from its name, symbol and file.
proc edges {{run ""} {end .name}} {
    query [string map [list END $end] {
        def label_of($name; $symbol; $file):
            if $name then {name: $name, symbol: $symbol, file: ($file | sub(".*/"; ""))} | END else "?" end;
        [.edges[] | label_of(.caller; .caller_symbol; .caller_file) + ">" +
            label_of(.callee; .callee_symbol; .callee_file) + "=\(if .exact then "" else "~" end)\(.calls)"]
        | sort | join(" ")}] $run
}
proc check_edges {what expected args} { check $what [edges {*}$args] [lsort [join $expected]] }
set with_file {.name + "@" + .file}
