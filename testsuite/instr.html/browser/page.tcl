# What the tests of the HTML report share. Reading this file starts the browser.

source $srcdir/$subdir/chromium.tcl
browser_start [file normalize chromium]

proc open_report {{run ""}} {
    ok "writes the page" "instr report --format=html -o report.html $run"
    visit $::test_folder/report.html
}

# As in another browser, with only the address to go by.
proc reopen {} { visit [js {location.pathname + location.hash}] }

# Headless Chromium has no open menu to click in.
proc choose_filter {name} {
    js "all('select').slice(0, 1).forEach(menu => { menu.dispatchEvent(new Event('pointerdown')); menu.focus();
        menu.value = '$name'; menu.dispatchEvent(new Event('change', {bubbles: true})); })"
}

proc neighbours {} { string map {\xc3\x97 x \xe2\x89\xa5 >=} [texts ".details .ranking > * > :not(.share)"] }

# The rows of the scopes in sight, and those of a text report, in one form and order.
proc scope_rows {} {
    set rows [js {all('.row').map(row => [3, 2, 0, 1, 4, 5].map(i => row.children[i].textContent).join('|')).join('\n')}]
    lsort [split [string map {\xc2\xb5 u} $rows] \n]
}

proc text_scope_rows {arguments} {
    set text [sh "instr report $arguments --plain --top=1000 | sed -n '/^Scopes/,\$p' | grep %"]
    lsort [lmap line [split $text \n] { join [lrange [split [regsub -all {  +} [string trim $line] |] |] 0 5] | }]
}

proc column {number} { texts ".row > :nth-child($number)" }
proc chosen_row {} { texts {.row[aria-selected=true] > *} }
proc chosen_line {} { texts {.line[aria-selected=true] > *} }
proc background {} { js {getComputedStyle(document.body).backgroundColor} }

# Each frame's name, and its width as a percentage.
proc frames {} {
    js {all('.frame').map(frame => frame.textContent + '=' +
        Math.round(100 * frame.offsetWidth / frame.parentNode.offsetWidth)).join(' ')}
}

# A report with one called function in each of these files.
proc write_report_of_files {files} {
    set calls [llength $files]
    set rows [lmap file $files {
        format {{"name":"f","symbol":"f","file":"%s","line":1,"calls":%d,"exact":true}} $file [incr calls -1]
    }]
    write_file r.json "{\"format\":\"instr-report\",\"version\":1,\"processes\":\[\],\"counters\":\[\],
        \"statistics\":\[\],\"events\":\[\],\"scopes\":\[\],\"loops\":\[\],\"functions\":\[[join $rows ,]\]}"
}

proc finish_pages {} {
    test "all pages"
    check "raised no error and asked for no other file" $::browser(errors) ""
    browser_stop
}
