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
