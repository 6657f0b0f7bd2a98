# Drives headless Chromium through the DevTools protocol, over a pipe. Keys and
# clicks go in as a user's would. CHROMIUM names another browser program.

proc browser_start {folder} {
    global browser env
    set program [expr {[info exists env(CHROMIUM)] ? $env(CHROMIUM) : "chromium"}]
    if {[auto_execok $program] eq ""} { error "$program is missing. Install it, or run 'make deps'." }
    set flags [list --headless --disable-gpu --disable-quic --no-first-run \
        --disable-background-networking --disable-component-update --disable-sync \
        "--host-resolver-rules=MAP * ~NOTFOUND" --remote-debugging-pipe \
        --user-data-dir=$folder/profile]
    if {[exec id -u] == 0} { lappend flags --no-sandbox }
    file mkdir $folder
    set browser(pipe) [open |[list bash -c {exec timeout -k 5 600 "$@" 3<&0 4>&1 &>"$0"} \
        $folder/chromium.log $program {*}$flags] r+]
    fconfigure $browser(pipe) -translation binary
    array set browser {id 0 session "" errors {}}
    regexp {"targetId":"(\w+)"} [devtools Target.createTarget {"url":"about:blank"}] -> target
    regexp {"sessionId":"(\w+)"} \
        [devtools Target.attachToTarget "\"targetId\":\"$target\",\"flatten\":true"] -> session
    set browser(session) "\"sessionId\":\"$session\","
    foreach domain {Page Runtime Log} { devtools $domain.enable }
    devtools Emulation.setFocusEmulationEnabled {"enabled":true}
    window_size
}

proc window_size {{width 1280} {height 760}} {
    devtools Emulation.setDeviceMetricsOverride \
        "\"width\":$width,\"height\":$height,\"deviceScaleFactor\":1,\"mobile\":false"
}

proc browser_stop {} {
    set ::browser(session) ""
    catch { devtools Browser.close }
    catch { close $::browser(pipe) }
}

# Reads messages up to one that matches, and keeps any errors of the page.
proc await_message {pattern} {
    global browser
    while 1 {
        set message ""
        while {[set byte [read $browser(pipe) 1]] ne "\0"} {
            if {$byte eq ""} { error "Chromium ended early: see chromium.log" }
            append message $byte
        }
        if {[regexp {^."method":"(Runtime.exceptionThrown|Log.entryAdded)"} $message]} {
            lappend browser(errors) $message
        }
        if {[string match $pattern $message]} { return $message }
    }
}

proc devtools {method {parameters ""}} {
    global browser
    set id [incr browser(id)]
    puts -nonewline $browser(pipe) \
        "{\"id\":$id,$browser(session)\"method\":\"$method\",\"params\":{$parameters}}\0"
    flush $browser(pipe)
    set reply [await_message "?\"id\":$id,*"]
    if {[string match "?\"id\":$id,\"error\"*" $reply]} { error "$method: $reply" }
    return $reply
}

proc json_string {text} { return \"[string map {\\ \\\\ \" \\\" \n \\n} $text]\" }

# The value of a JavaScript expression, in UTF-8, once the page has settled.
proc js {expression} {
    set script "new Promise(done => requestAnimationFrame(() => setTimeout(done))).then(() => {
        const all = selector => \[...document.querySelectorAll(selector)\]
            .filter(found => found.checkVisibility());
        return btoa(unescape(encodeURIComponent($expression)));
    })"
    set reply [devtools Runtime.evaluate "\"expression\":[json_string $script],\"awaitPromise\":true"]
    if {![regexp {"type":"string","value":"([^"]*)"} $reply -> value]} { return $reply }
    return [binary decode base64 $value]
}

# The text of the visible elements that match a selector, with | between them.
proc texts {selector} { js "all([json_string $selector]).map(found => found.textContent).join('|')" }
proc count {selector} { js "all([json_string $selector]).length" }

proc visit {path} {
    foreach address [list about:blank file://$path] {
        devtools Page.navigate "\"url\":[json_string $address]"
        await_message *Page.loadEventFired*
    }
}

proc reload {} {
    devtools Page.reload
    await_message *Page.loadEventFired*
}

proc go_back {{steps 1}} {
    devtools Runtime.evaluate "\"awaitPromise\":true,
        \"expression\":\"new Promise(done => { onpopstate = done; history.go(-$steps); })\""
}

proc press {args} {
    set codes {Backspace 8 Tab 9 Enter 13 Escape 27 PageDown 34 End 35 Home 36
        ArrowLeft 37 ArrowUp 38 ArrowRight 39 ArrowDown 40}
    foreach key $args {
        set named [dict exists $codes $key]
        set event "\"key\":[json_string $key],\"windowsVirtualKeyCode\":[expr {$named ? [dict get $codes $key] : 0}]"
        set text [expr {$key eq "Enter" ? {"\r"} : $named ? {""} : [json_string $key]}]
        devtools Input.dispatchKeyEvent "\"type\":\"keyDown\",$event,\"text\":$text"
        devtools Input.dispatchKeyEvent "\"type\":\"keyUp\",$event"
        js 0
    }
}

proc type {text} { devtools Input.insertText "\"text\":[json_string $text]" }

# The middle of the first visible match of a selector that holds some text.
proc point_of {selector {text ""}} {
    set point [js "(box => `\"x\":\${box.x + box.width / 2},\"y\":\${box.y + box.height / 2}`)(
        all([json_string $selector]).find(found => found.textContent.includes([json_string $text]))
            .getBoundingClientRect())"]
    if {![string match {"x":*} $point]} { error "no $selector '$text' to point at: $point" }
    return $point
}

proc mouse {type point {click 1} {modifiers 0}} {
    devtools Input.dispatchMouseEvent \
        "\"type\":\"mouse$type\",$point,\"button\":\"left\",\"clickCount\":$click,\"modifiers\":$modifiers"
}

proc click {selector {text ""} {clicks 1}} {
    set point [point_of $selector $text]
    for {set click 1} {$click <= $clicks} {incr click} {
        foreach type {Pressed Released} { mouse $type $point $click }
    }
    js 0
}

# As `texts`, but only what a user could point at: not scrolled away, cut off or covered.
proc texts_in_sight {selector} {
    js "all([json_string $selector]).filter(found => {
        const {left, right, top, bottom} = found.getBoundingClientRect();
        return \[left + 2, right - 2\].every(x => found.contains(document.elementFromPoint(x, (top + bottom) / 2)));
    }).map(found => found.textContent).join('|')"
}

proc scroll {selector property pixels} { js "all([json_string $selector])\[0\].$property = $pixels" }

proc system_theme {name} {
    devtools Emulation.setEmulatedMedia \
        "\"features\":\[{\"name\":\"prefers-color-scheme\",\"value\":\"$name\"}\]"
}
