# Which programs there are, and how each is built. A test's name is its path in
# GCC's source, with :c++ after a C file that is compiled as C++, or else csmith/SEED,
# flow/SEED.c or flow/SEED.C.

# Each suite, with how many of its tests a run takes unless told.
set suite_sizes {execute all  ieee all  builtins all  g++ 600  openmp 100  compile 600  csmith 100  flow 100
                 subsets all}

# The options that GCC's own .exp files add.
set folder_options {
    */execute/ieee/* -fno-inline
    */execute/builtins/* {-fno-tree-dse -fno-tree-loop-distribute-patterns -fno-tracer -fno-ipa-ra
                          -fno-inline-functions}
    */coroutines/* {-std=gnu++20 -fcoroutines}
    *gomp/* -fopenmp
    */goacc/* -fopenacc
    */goacc-gomp/* {-fopenacc -fopenmp}
    */analyzer/* -fanalyzer
    */asan/* -fsanitize=address
    */tsan/* -fsanitize=thread
    */debug/* -g
    */vect/* {-ftree-vectorize -fno-vect-cost-model}
}

# These need a harness of their own: a debugger, a profile, several steps.
set special_folders {/(hwasan|guality|gcov|tree-prof|bprob|lto|modules|pch|plugin|compat)/}

proc find_files {args} {
    lsort [glob -nocomplain -tails -directory $::sources -types f {*}$args]
}

proc path_of {name} { regsub {:c\+\+$} $name {} }
proc language_of {name} { expr {[regexp {(\.C|:c\+\+)$} $name] ? "c++" : "c"} }

proc seeds {} {
    for {set number 0} {$number < 1000} {incr number} { lappend seeds [expr {$::seed * 1000 + $number}] }
    return $seeds
}

proc candidates_for {suite} {
    set c gcc/testsuite/gcc.c-torture
    set nested {{,*/,*/*/,*/*/*/}*}
    set cxx gcc/testsuite/g++.{dg,old-deja}/$nested.C
    switch $suite {
        execute - subsets { find_files $c/execute/*.c }
        ieee { find_files $c/execute/ieee/*.c }
        builtins { lsearch -all -inline -not [find_files $c/execute/builtins/*.c] *-lib.c }
        g++ { find_files $cxx }
        openmp { find_files libgomp/testsuite/*/*.{c,C} }
        compile {
            set common [find_files gcc/testsuite/c-c++-common/$nested.c]
            concat [find_files $c/compile/*.c gcc/testsuite/gcc.dg/$nested.c $cxx] \
                $common [lmap path $common { string cat $path :c++ }]
        }
        csmith { lmap seed [seeds] { string cat csmith/ $seed } }
        flow { lmap seed [seeds] { string cat flow/ $seed [lindex {.c .C} [expr {$seed % 2}]] } }
    }
}

proc is_wanted {name} {
    foreach pattern $::test_patterns {
        if {[string match *$pattern $name] || [string match *$pattern [path_of $name]]} { return 1 }
    }
    return 0
}

proc belongs_to {suite name} {
    if {$suite ni {g++ openmp compile}} { return 1 }
    if {[regexp $::special_folders $name]} { return 0 }
    set text [read_file $::sources/[path_of $name]]
    if {[is_meant_to_fail $text [language_of $name]]} { return 0 }
    switch $suite {
        g++ { expr {[is_run_test $text] && ![regexp {/[at]san/} $name]} }
        openmp { expr {[is_run_test $text] || [directives $text dg-do] eq ""} }
        compile { expr {![is_run_test $text]} }
    }
}

# For one seed, a larger sample holds each smaller one.
proc sample_of {suite} {
    set size [expr {$::sample ne "" ? $::sample : [dict get $::suite_sizes $suite]}]
    expr {srand($::seed)}
    set keyed [lmap name [candidates_for $suite] { list [expr {rand()}] $name }]
    set names {}
    foreach pair [lsort -real -index 0 $keyed] {
        set name [lindex $pair 1]
        if {[llength $names] eq $size} break
        if {[is_wanted $name] && [belongs_to $suite $name]} { lappend names $name }
    }
    return $names
}

# The compiler, and the arguments that follow the level. For csmith and flow, this writes the program.
proc recipe_for {suite name} {
    if {$suite eq "csmith"} {
        exec csmith --max-funcs 6 --seed [file tail $name] --output program.c
        return [list $::gcc {-w -I/usr/include/csmith program.c}]
    }
    if {$suite eq "flow"} {
        set source program[file extension $name]
        write_file $source [flow::program [file rootname [file tail $name]] [language_of $name]]
        file copy $::here/flow.h .
        set compiler [expr {[language_of $name] eq "c" ? $::gcc : [list {*}$::gxx -std=gnu++17]}]
        return [list $compiler [list -Wall -Wextra $source]]
    }
    set path $::sources/[path_of $name]
    set text [read_file $path]
    set is_cxx [expr {[language_of $name] eq "c++"}]
    set features [features_for $text [language_of $name]]
    # Much old C gets warnings, each of which costs a plain build. From GCC 14 on they are errors.
    set arguments [expr {$is_cxx ? "-std=gnu++[standard_year $text]" :
        "-std=gnu17 -Wno-implicit [expr {$::gcc_major >= 14 ? "-fpermissive" : ""}]"}]
    if {$suite ne "compile"} { lappend arguments -w }
    foreach {pattern options} $::folder_options {
        if {[string match $pattern $name]} { lappend arguments {*}$options }
    }
    lappend arguments {*}[stated_options $text $features] {*}[options_beside $path] $path
    switch $suite {
        compile { lappend arguments -c -ffat-lto-objects }
        builtins { lappend arguments [file rootname $path]-lib.c [file dirname $path]/lib/main.c -lm }
        default { lappend arguments {*}[stated_sources $path $text $features] -lm }
    }
    list [expr {$is_cxx ? $::gxx : $::gcc}] $arguments
}
