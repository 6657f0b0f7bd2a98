# Writes random programs that are all control flow. flow.h has their macros, and `more`, which
# makes them end. GCC may place a loop at a `({` before it, or at the start of a `do` loop's
# body, so no line ends there.
#
# Each generator takes `at`, a dictionary that describes the place:
#   depth      how many more levels may nest
#   loops      the numbers of the loops around it, in this function
#   regions    the regions around it. No jump may enter a region: a statement expression, a `try`,
#              or the scope of a variable.
#   exits      which of `break` and `continue` are allowed
#   in_switch  whether a case label is allowed
#   closed     whether an `else` follows, which an `if` here must not take
#   in_header  whether it is in a loop's condition or increment, where a jump could skip `more`
#   quiet      whether it is in a destructor or cleanup, which must not throw
#   result     what a `return` gives

namespace eval flow {
    variable is_cxx
    # The last number given to a function, loop, label, region or variable.
    variable serial
    # What the program has defined so far.
    variable callees
    variable cleanups
    variable guards
    # The current function's labels, with their regions; and its jumps, which choose among them last.
    variable labels
    variable jumps
    # The current switch's labels.
    variable cases

    proc below {limit} { expr {int(rand() * $limit)} }
    proc chance {percent} { expr {[below 100] < $percent} }
    proc one_of {choices} { lindex $choices [below [llength $choices]] }
    proc number {} { incr ::flow::serial }

    # Takes rows of a weight, a condition and a template, and fills in one template for the caller.
    proc choose {rows} {
        set allowed {}
        foreach {weight condition template} $rows {
            if {[uplevel 1 [list expr $condition]]} { lappend allowed {*}[lrepeat $weight $template] }
        }
        uplevel 1 [list subst [one_of $allowed]]
    }

    proc deeper {at} { dict incr at depth -1 }
    proc can_nest {at} { expr {[dict get $at depth] > 0} }
    proc closed {at} { dict replace $at closed 1 }
    proc region {at} { dict replace [dict lappend at regions [number]] in_switch 0 }
    proc jump_from {at} { return "JUMP([join [list {*}[dict get $at loops] 0] {, }])" }

    proc expression {at} {
        variable is_cxx
        variable guards
        set nests [can_nest $at]
        set at [deeper $at]
        choose {
            5 1 {pick(2)}
            3 1 {a > 0}
            3 1 {*p}
            1 1 {[below 2]}
            4 $nests {([expression $at] && [expression $at])}
            4 $nests {([expression $at] || [expression $at])}
            2 $nests {([expression $at] ? [expression $at] : [expression $at])}
            1 $nests {!([expression $at])}
            1 $nests {(__builtin_expect([expression $at], 0) != 0)}
            3 $nests {[statement_expression $at expression]}
            1 {$nests && [can_call $at]} {(more() && [call $at])}
            1 {$nests && $is_cxx} {[lambda $at]}
            1 {$is_cxx && [llength $guards]} {bool([one_of $guards]{{pick(2)}})}
        }
    }

    # One that is false once the fuel has run out. It is never a constant, as `do ... while (0)` is no loop.
    proc finite_expression {at} {
        variable guards
        set nests [can_nest $at]
        set at [deeper $at]
        choose {
            8 1 {more()}
            2 $nests {(more() && [expression $at])}
            2 $nests {(([expression $at] || *p) && more())}
            1 $nests {([finite_expression $at] || [finite_expression $at])}
            1 $nests {([expression $at] ? [finite_expression $at] : more())}
            3 $nests {[statement_expression $at finite_expression]}
            1 {[llength $guards]} {bool([one_of $guards]{{more()}})}
        }
    }

    proc statement_expression {at last} {
        set at [dict replace [region $at] closed 0]
        return "({ [statement $at]\n[$last [deeper $at]]; })"
    }

    proc can_call {at} { expr {![dict get $at quiet] && [llength $::flow::callees]} }
    proc call {at} { return "[one_of $::flow::callees](pick(4), p)" }

    # The first step keeps GCC from evaluating it while compiling.
    proc lambda {at} {
        lassign [one_of {{"" ""} {auto 1}}] parameter argument
        return "(\n\[&\]($parameter) -> int [function_body $at {step(0);}]($argument))"
    }

    proc statements {at} {
        set at [dict replace $at closed 0]
        join [lmap _ [lrepeat [one_of {1 2 2 3}] {}] { statement $at }] \n
    }

    proc block {at} { return "{\n[statements $at]\n}" }

    proc statement {at} {
        variable is_cxx
        variable cleanups
        variable guards
        set label [label $at]
        set nests [can_nest $at]
        set at [deeper $at]
        string cat $label [choose {
            5 1 {step([number]);}
            1 1 {[one_of {; {{}}}]}
            5 1 {[jump $at]}
            1 {[can_call $at] && ![llength [dict get $at loops]]} {step([call $at]);}
            16 $nests {[loop $at]}
            10 $nests {[if_statement $at [expression $at]]}
            4 $nests {[block $at]}
            4 $nests {[switch_statement $at]}
            2 $nests {step([expression $at]);}
            1 $nests {(void)([expression $at]);}
            1 $nests {[expression $at] ? ({ [loop [region $at]] }) : ({ [loop [region $at]] });}
            1 $nests {do [block [dict replace $at exits {break continue}]] while (0);}
            2 {$nests && [llength $cleanups]}
                {{ int c[number] __attribute__((cleanup([one_of $cleanups]))) = 0;\n[statements [region $at]]\n}}
            1 {$nests && !$is_cxx} {[nested_function $at]}
            2 {$nests && [llength $guards]} {{ [one_of $guards] g[number]{};\n[statements [region $at]]\n}}
            3 {$nests && $is_cxx} {try [block [region $at]] catch ([one_of {int ...}]) [block [region $at]]}
            1 {$nests && $is_cxx} {[if_statement [region $at] "int v[number] = [expression $at]"]}
            1 {$nests && $is_cxx} {if constexpr (N == 1)\n[statement [closed [region $at]]]\nelse\n[statement [region $at]]}
        }]
    }

    proc nested_function {at} {
        set name nested[number]
        return "{\nint ${name}(void) [function_body $at]\nstep(${name}());\n}"
    }

    proc label {at} {
        if {[dict get $at in_switch] && [chance 35]} { return [case_label] }
        if {![chance 15]} return
        set number [number]
        dict set ::flow::labels $number [lindex [dict get $at regions] end]
        return "l$number: "
    }

    proc case_label {} {
        variable cases
        set label [expr {"default" ni $cases && [chance 25] ? "default" : "case [llength $cases]"}]
        lappend cases $label
        return "$label: "
    }

    proc if_statement {at condition} {
        if {![dict get $at closed] && [chance 35]} { return "if ($condition)\n[statement $at]" }
        return "if ($condition)\n[statement [closed $at]]\nelse\n[statement $at]"
    }

    proc switch_statement {at} {
        variable cases
        set value [choose {3 1 {pick(4)} 1 1 {(int)([expression $at])}}]
        set outer_cases $cases
        set cases {}
        set inside [dict replace $at in_switch 1 exits [lsort -unique [list break {*}[dict get $at exits]]]]
        set body [choose {
            1 1 {[statement $inside]}
            4 1 {{\n[case_label][statements $inside]\n[one_of {break; "" "" "__attribute__((fallthrough));"}]
                [case_label][statements $inside]\n}}
        }]
        set cases $outer_cases
        return "[jump_from $at] switch ($value)\n$body"
    }

    proc loop {at} {
        variable is_cxx
        variable guards
        set n [number]
        dict lappend at loops $n
        set header [dict replace $at in_header 1]
        set inside [dict replace $at exits {break continue}]
        set enclosed [dict replace $inside closed 0]
        set body "BODY($n)\n"
        string cat "LOOP($n) " [choose {
            5 1 {while ([finite_expression $header]) $body[statement $inside]}
            2 1 {while (a-- > 0) $body[statement $inside]}
            1 1 {while (0) $body[statement $inside]}
            4 1 {do BODY($n) [statement $enclosed]\nwhile ([finite_expression $header]);}
            3 1 {for (; [finite_expression $header]; step([expression $header])) $body[statement $inside]}
            2 1 {for (a = pick(6); a-- > 0 && more();) $body[statement $inside]}
            3 1 {for (int i$n = 0; i$n < [below 5]; i$n++) $body[statement [region $inside]]}
            2 1 {[one_of {{for (;;)} {while (1)}}] $body{ if (!more()) break;\n[statements $inside]\n}}
            1 1 {do BODY($n) { if (!more()) break;\n[statements $inside]\n} while (1);}
            2 $is_cxx {while (int v$n = [finite_expression $header]) $body[statement [region $inside]]}
            2 $is_cxx {for (int v$n : [one_of {up_to{pick(4)} {"ab"}}]) $body[statement [region $inside]]}
            1 {[llength $guards]} {while ([one_of $guards] g$n{{more()}}) $body[statement [region $inside]]}
            1 {[llength $guards]}
                {for ([one_of $guards] f$n{}; [one_of $guards] g$n{{more()}}; step($n)) $body[statement [region $inside]]}
        }]
    }

    # Only a jump that asks `more` may go backwards.
    proc jump {at} {
        variable is_cxx
        set asks [expr {[dict get $at in_header] || [chance 75]}]
        set condition [expr {$asks ? [finite_expression $at] : ""}]
        set exits [dict get $at exits]
        set jump [choose {
            4 {[llength $exits]} {[one_of $exits];}
            1 1 {return[dict get $at result];}
            5 1 {[jump_from $at] [goto $at $asks direct]}
            2 {[llength [dict get $at regions]] == 1} {[jump_from $at] [goto $at $asks computed]}
            2 {$is_cxx && ![dict get $at quiet]} {throw 1;}
        }]
        if {!$asks} { return $jump }
        return "if ($condition)\n$jump[expr {[dict get $at closed] ? "\nelse step([number]);" : ""}]"
    }

    # Returns a placeholder, since the label may not have been written yet.
    proc goto {at may_go_back kind} {
        set number [number]
        lappend ::flow::jumps @$number@ $at [expr {$may_go_back ? 0 : $number}] $kind
        return @$number@
    }

    proc resolve_gotos {text} {
        foreach {placeholder at after kind} $::flow::jumps {
            set targets [dict keys [dict filter $::flow::labels script {label region} {
                expr {$label > $after && $region in [dict get $at regions]}
            }]]
            set text [string map [list $placeholder [choose {
                1 {$targets eq ""} {step(0);}
                1 {$targets ne "" && $kind eq "direct"} {goto l[one_of $targets];}
                1 {$targets ne "" && $kind eq "computed"} {goto *(pick(2) ? &&l[one_of $targets] : &&l[one_of $targets]);}
            }]] $text]
        }
        return $text
    }

    # Some end in a loop that only a `return` leaves, where GCC must see that none is missing.
    proc function_body {outer {opening ""} {result " pick(2)"}} {
        variable labels
        variable jumps
        set saved [list $labels $jumps]
        set labels [set jumps {}]
        set number [number]
        set at [dict replace $outer loops {} regions $number exits {} in_switch 0 closed 0 in_header 0 result $result]
        set text "{ FUNCTION($number) $opening\n[statements $at]\n"
        if {[chance 20]} {
            set n [number]
            set inside [deeper [dict replace $at loops $n exits {}]]
            append text "LOOP($n) for (;;) BODY($n) { if (!more()) return$result;\n[statement $inside]\n}\n"
        } elseif {$result ne ""} {
            append text "return$result;\n"
        }
        set text [resolve_gotos $text]
        lassign $saved labels jumps
        return "$text}"
    }

    proc define_cleanups {} {
        set at {depth 1 quiet 1}
        set variables {int a = 2, *p = &flag;}
        set name undo[number]
        set text "static void ${name}(int *unused) [function_body $at $variables ""]\n"
        lappend ::flow::cleanups $name
        if {!$::flow::is_cxx} { return $text }
        set name guard[number]
        append text "struct $name : truth {\n~${name}() [function_body $at $variables ""]\n};\n"
        lappend ::flow::guards $name
        return $text
    }

    # It may call itself. A template's N hides the global one.
    proc define_function {} {
        variable callees
        set name f[number]
        set is_template [expr {$::flow::is_cxx && [chance 35]}]
        set prefix [one_of {"" "static " "static inline " "__attribute__((noinline)) static "}]
        set recursion [expr {[chance 20] ? "if (more() && pick(2)) $name[expr {$is_template ? "<N>" : ""}](a, p);" : ""}]
        set body [function_body [dict create depth [one_of {2 3 3 4}] quiet 0] $recursion]
        lappend callees {*}[expr {$is_template ? "$name<0> $name<1>" : $name}]
        return "[expr {$is_template ? "template <int N> " : ""}]${prefix}int ${name}(int a, int *p) $body\n"
    }

    proc define_main {} {
        set n [number]
        set calls [lmap callee $::flow::callees {
            set call "step(${callee}(pick(4), &flag));"
            string cat "fuel = 60; " [expr {$::flow::is_cxx ? "try { $call } catch (int) { step(1); }" : $call}]
        }]
        return "int main(void) { FUNCTION([number])\nLOOP($n) for (int round = 0; round < 30; round++) BODY($n)\
            {\n[join $calls \n]\n}\nprint_results();\n}\n"
    }

    proc program {seed language} {
        variable is_cxx [expr {$language eq "c++"}]
        variable serial 0
        foreach name {callees cleanups guards labels jumps cases} { set ::flow::$name {} }
        # Neighbouring seeds start with nearly the same number.
        expr {srand($seed) + rand() + rand()}
        set text [define_cleanups]
        foreach _ [lrepeat 5 {}] { append text [define_function] }
        append text [define_main]
        return "#define SITES $serial\n#include \"flow.h\"\nenum { N };\n$text"
    }
}
