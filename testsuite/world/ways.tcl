# Builds and tests one project in one way. A way's folder has the `tree`, a log of each step, what
# the survey found, and at last an `identity` that says what all these were made from.

set every_measure {gate=* callers=* time=* memory=* context=* loops=*}
set steps {configure build test}

set shell_prelude {
    verdict() {
      name=$1
      shift
      if "$@"; then printf '\nPASS: %s\n' "$name"; else printf '\nFAIL: %s\n' "$name"; failed=1; fi
    }
    trap 'exit $((${failed:-0} | $?))' EXIT
}

# Each of these writes the file of its name. A library may export none of instr's symbols.
set surveys {
    answers {find . -name '*.h' -newer ../started | sort | xargs -r cat; find . -name config.log |
        sort | xargs -r sed -n '/^[a-z]*_cv_/p'}
    exports {find . -type f -name '*.so*' -exec readelf -W --dyn-syms {} + 2>/dev/null |
        awk '$5 != "LOCAL" && $6 != "HIDDEN" && $7 != "UND" { print $8 }'}
    litter {find . -name instr.out}
}
set gcov_survey {
    find . -name '*.gcda' -exec "$GCOV" --json-format --stdout {} + >../gcov.json && jq -r '
        .current_working_directory as $folder | .files[] |
        (.file | if startswith("/") then . else "\($folder)/\(.)" end) as $file |
        .functions[] | [.name, $file, .execution_count] | @tsv' ../gcov.json
}
set instr_survey {
    instr report --format=json "$INSTR_OUTPUT" >../report.json && jq -r '
        .functions[] | [.symbol, .file, .calls, .exact, .name] | @tsv' ../report.json
}
set measures_survey {
    jq -r '[.scopes[].metric] + [.loops[] | "loops"] + [.edges[] | "edges"] | unique[]' ../report.json
}

proc is_instrumented {way} { expr {$way in {counts all}} }

proc checksum {paths} { exec cat {*}$paths | sha256sum }

proc identity {name way} {
    set made_by [list [dict remove $::projects($name) verdicts calls traits suite within] \
        [checksum [list $::here/ways.tcl $::sources/$name/debian/changelog]] [exec {*}$::gcc -v 2>@1]]
    if {[is_instrumented $way]} {
        lappend made_by [checksum [lsort [glob $::products/{instr,instr.so,instr-g*,libinstr.*} \
            $::products/runtime/include/{,*/}*.h]]]
    }
    return $made_by
}

proc is_current {place identity} {
    expr {[file exists $place/identity] && [read_file $place/identity] eq $identity}
}

# Its options must come last, so CC cannot just hold them.
proc gcov_compiler {path command} {
    write_file $path "#!/bin/sh\nexec $command \"\$@\" -O0 -fno-lto --coverage -w\n"
    file attributes $path -permissions +x
    return $path
}

proc variables {name way place} {
    lassign [list $::gcc $::gxx] cc cxx
    if {$way eq "gcov"} {
        set cc [gcov_compiler $place/gcc $cc]
        set cxx [gcov_compiler $place/g++ $cxx]
    } elseif {$way eq "debug"} {
        lassign [list "$cc -g" "$cxx -g"] cc cxx
    } elseif {[is_instrumented $way]} {
        lassign {instr-gcc instr-g++} cc cxx
    }
    list CC=$cc CXX=$cxx GCOV=[regsub {(.*)gcc} [lindex $::gcc end] {\1gcov}] \
        PATH=$::products:$::env(PATH) LC_ALL=C OPTIONS=[field $name options] \
        INSTR_OUTPUT=$place/run INSTR_FLAGS=[expr {$way eq "all" ? $::every_measure : ""}]
}

# The environment is empty, so that neither make's variables nor the user's CFLAGS get in.
# `variables` may end with a command that starts the shell.
proc shell {place variables command args} {
    expr {![catch {
        exec timeout -k 5 1800 env -i -C $place/tree HOME=$place {*}$variables \
            sh -c "$::shell_prelude\n$command" </dev/null {*}$args
    }]}
}

# The tests' own stderr goes into their log, and that of `instr run` is kept apart.
proc run_tests {name way place variables} {
    if {[is_instrumented $way]} { lappend variables instr run --output=$place/run -- }
    shell $place $variables "exec 2>&1\n[field $name test]" > $place/test.log 2> $place/report.txt
}

proc step {name step place variables} {
    if {![shell $place $variables [field $name $step] >& $place/$step.log]} {
        throw {WORLD STEP} "its $step step fails; see $place/$step.log"
    }
}

proc survey {what command place variables} {
    if {![shell $place $variables $command > $place/$what 2> $place/survey.log]} {
        throw {WORLD STEP} "its $what cannot be listed; see $place/survey.log"
    }
}

proc start_afresh {place source} {
    file delete -force $place
    file mkdir $place
    exec cp -a $source $place/tree
    write_file $place/started ""
}

proc prepared_source {name} {
    set place $::folder/$name/prepared
    set identity [identity $name prepared]
    if {![is_current $place $identity]} {
        start_afresh $place $::sources/$name
        step $name prepare $place [list PATH=$::env(PATH)]
        write_file $place/identity $identity
    }
    return $place/tree
}

# Throws WORLD STEP if a step fails. Such a way is tried again by the next run.
proc make_way {name way} {
    set place $::folder/$name/$way
    set identity [identity $name $way]
    if {[is_current $place $identity]} return
    puts "$name: $way"
    start_afresh $place [prepared_source $name]
    set variables [variables $name $way $place]

    step $name configure $place $variables
    survey answers [dict get $::surveys answers] $place $variables
    # The feature checks are no part of the project.
    exec find $place/tree -name *.gcda -delete
    file delete -force $place/run
    step $name build $place $variables
    # Failed tests are told apart by their verdicts.
    set passed [run_tests $name $way $place $variables]
    write_file $place/passed $passed

    foreach what {exports litter} { survey $what [dict get $::surveys $what] $place $variables }
    if {$way eq "gcov"} {
        survey functions $::gcov_survey $place $variables
    } elseif {[is_instrumented $way]} {
        survey functions $::instr_survey $place $variables
        survey measures $::measures_survey $place $variables
        step $name clean $place $variables
    }
    if {$passed && [identity $name $way] eq $identity} { write_file $place/identity $identity }
}
