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
    set browser(pipe) [open |[list bash -c {exec timeout -k 5 240 "$@" 3<&0 4>&1 &>"$0"} \
        $folder/chromium.log $program {*}$flags] r+]
    fconfigure $browser(pipe) -translation binary
    array set browser {id 0 session "" errors {}}
    regexp {"targetId":"(\w+)"} [devtools Target.createTarget {"url":"about:blank"}] -> target
    regexp {"sessionId":"(\w+)"} \
        [devtools Target.attachToTarget "\"targetId\":\"$target\",\"flatten\":true"] -> session
    set browser(session) "\"sessionId\":\"$session\","
    foreach domain {Page Runtime Log} { devtools $domain.enable }
    devtools Emulation.setFocusEmulationEnabled {"enabled":true}
    devtools Emulation.setDeviceMetricsOverride \
        {"width":1280,"height":760,"deviceScaleFactor":1,"mobile":false}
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

# Clicks the first visible match of a selector that holds some text.
proc click {selector {text ""} {clicks 1}} {
    set point [js "(box => `\"x\":\${box.x + box.width / 2},\"y\":\${box.y + box.height / 2}`)(
        all([json_string $selector]).find(found => found.textContent.includes([json_string $text]))
            .getBoundingClientRect())"]
    if {![string match {"x":*} $point]} { error "no $selector '$text' to click: $point" }
    for {set click 1} {$click <= $clicks} {incr click} {
        foreach type {mousePressed mouseReleased} {
            devtools Input.dispatchMouseEvent \
                "\"type\":\"$type\",$point,\"button\":\"left\",\"clickCount\":$click"
        }
    }
    js 0
}

proc system_theme {name} {
    devtools Emulation.setEmulatedMedia \
        "\"features\":\[{\"name\":\"prefers-color-scheme\",\"value\":\"$name\"}\]"
}
