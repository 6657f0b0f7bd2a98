# What the drivers of make world and make check-sweep share.

proc stop {message} {
    puts stderr "[file tail $::here]: $message"
    exit 2
}

proc setting {name default} { expr {[info exists ::env($name)] && $::env($name) ne "" ? $::env($name) : $default} }

proc read_file {path} {
    set file [open $path rb]
    try { read $file } finally { close $file }
}

proc write_file {path text} {
    set file [open $path wb]
    try { puts -nonewline $file $text } finally { close $file }
}

proc shell_words {words} {
    join [lmap word $words { expr {[regexp {^[\w/.,=+:-]+$} $word] ? $word : "'[string map {' '\\''} $word]'"} }]
}

# In Markdown, for the manual.
proc print_table {rows} {
    set widths {}
    for {set column 0} {$column < [llength [lindex $rows 0]]} {incr column} {
        lappend widths [tcl::mathfunc::max {*}[lmap row $rows { string length [lindex $row $column] }]]
    }
    foreach row [linsert $rows 1 [lmap width $widths { string repeat - $width }]] {
        puts "| [join [lmap cell $row width $widths { format %-*s $width $cell }] { | }] |"
    }
}
