# Reads the IR that sparse's test-linearize prints, and prints what each function returns for a few
# arguments. So two outputs agree if the code means the same, however much it was optimised.

set operators {add + sub - mul * and & or | xor ^ shl << asr >> neg - not ~ seteq == setne !=
               setlt < setle <= setgt > setge >=}

proc value_of {values operand} {
    expr {[string index $operand 0] eq {$} ? [string range $operand 1 end] : [dict get $values $operand]}
}

proc evaluate {instructions a b} {
    set values [dict create %arg1 $a %arg2 $b]
    foreach instruction $instructions {
        set operands [lassign $instruction operation target]
        if {$operation eq "ret"} { set operands $target }
        set numbers [lmap each $operands {expr {([value_of $values $each] + 2**31) % 2**32 - 2**31}}]
        if {$operation eq "ret"} { return $numbers }
        dict set values $target [::tcl::mathop::[dict get $::operators $operation] {*}$numbers]
    }
}

set functions {}
foreach line [split [read stdin] \n] {
    if {[regexp {^(\w+):$} $line -> name] || ![regexp {^\t(\w+)\.32 +(.*)} $line -> operation rest]} continue
    dict lappend functions $name [list $operation {*}[regexp -all -inline {[%$][-\w]+} $rest]]
}
dict for {name instructions} $functions {
    puts "$name [lmap {a b} {3 5 -41 1000 123457 -9} {evaluate $instructions $a $b}]"
}
