# Which programs there are, and how each is built. A test's name is its path in
# GCC's source, or csmith/SEED.

# Each suite, with how many of its tests a run takes unless told.
set suite_sizes {execute all  ieee all  builtins all  g++ 600  openmp 100  compile 600  csmith 100}

# The options that GCC's own .exp files add.
set folder_options {
    */execute/ieee/* -fno-inline
    */execute/builtins/* {-fno-tree-dse -fno-tree-loop-distribute-patterns -fno-tracer -fno-ipa-ra
                          -fno-inline-functions}
    */coroutines/* {-std=gnu++20 -fcoroutines}
    *gomp/* -fopenmp
}

# These need a harness of their own: a debugger, a profile, several steps.
set special_folders {/(asan|tsan|hwasan|guality|gcov|tree-prof|bprob|lto|modules|pch|plugin|compat)/}

proc find_files {args} {
    lsort [glob -nocomplain -tails -directory $::sources -types f {*}$args]
}

proc csmith_seeds {} {
    for {set number 0} {$number < 1000} {incr number} {
        lappend names csmith/[expr {$::seed * 1000 + $number}]
    }
    return $names
}

proc candidates_for {suite} {
    set c gcc/testsuite/gcc.c-torture
    switch $suite {
        execute { find_files $c/execute/*.c }
        ieee { find_files $c/execute/ieee/*.c }
        builtins { lsearch -all -inline -not [find_files $c/execute/builtins/*.c] *-lib.c }
        g++ { find_files gcc/testsuite/g++.{dg,old-deja}/{,*/,*/*/}*.C }
        openmp { find_files libgomp/testsuite/*/*.{c,C} }
        compile {
            find_files $c/compile/*.c gcc/testsuite/gcc.dg/gomp/*.c \
                gcc/testsuite/g++.dg/{coroutines,cpp1y,cpp1z,cpp2a,eh,ext,gomp,opt,torture}/*.C
        }
        csmith { csmith_seeds }
    }
}

proc is_wanted {name} {
    foreach pattern $::test_patterns {
        if {[string match *$pattern $name]} { return 1 }
    }
    return 0
}

proc belongs_to {suite name} {
    if {$suite ni {g++ openmp compile}} { return 1 }
    set text [read_file $::sources/$name]
    if {[regexp $::special_folders $name] || [is_meant_to_fail $text]} { return 0 }
    switch $suite {
        g++ { is_run_test $text }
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

# The compiler, and the arguments that follow the level. For csmith, this writes the program.
proc recipe_for {suite name triplet} {
    if {$suite eq "csmith"} {
        exec csmith --max-funcs 6 --seed [file tail $name] --output program.c
        return [list $::gcc {-I/usr/include/csmith program.c}]
    }
    set path $::sources/$name
    set text [read_file $path]
    set is_cxx [string match *.C $name]
    # From GCC 14 on, much old C is an error without -fpermissive.
    set arguments [expr {$is_cxx ? [standard_option $text] : "-std=gnu17 -fpermissive"}]
    foreach {pattern options} $::folder_options {
        if {[string match $pattern $name]} { lappend arguments {*}$options }
    }
    lappend arguments {*}[stated_options $text $triplet] {*}[options_beside $path] $path
    switch $suite {
        compile { lappend arguments -c -ffat-lto-objects }
        builtins { lappend arguments [file rootname $path]-lib.c [file dirname $path]/lib/main.c -lm }
        default { lappend arguments {*}[stated_sources $path $text $triplet] -lm }
    }
    list [expr {$is_cxx ? $::gxx : $::gcc}] $arguments
}
