"""Random, well-typed CEL expressions over a custom resource, and objects for them to read."""

import random
import re

TEXTS = [
    "",
    "a",
    "b",
    "ab",
    "abab",
    "a-b",
    "a-",
    "A b",
    " a ",
    "é€a",
    "a,b,,c",
    "1",
    "-12",
    "1.5",
    "1e3",
    "true",
    "a/b",
]
TEXTS += ["x.io/a", "YQ==", "2024-02-29", "2024-02-29T01:02:03Z", "123e4567-e89b-12d3-a456-426614174000"]
URLS = ["https://u:p@Example.com:8443/a%20b/c d?x=1&x=2&y=a+b#f", "/a/b?c", "//h/p", "http://[::1]:80/", "mailto:a@b.c"]
URLS += ["HTTP://h", "a/b", "", "http://h:x/", "http://h/%zz", "http://h#f", "http://h/é?%zz=1&k", "http://a b/", "*"]
IPS = ["10.0.0.1", "127.0.0.1", "0.0.0.0", "169.254.1.1", "224.0.0.5", "255.255.255.255", "010.0.0.1", "::1", "::", "x"]
IPS += ["fe80::1", "ff02::1", "2001:DB8::1", "2001:db8:0:0:1:0:0:1", "::ffff:1.2.3.4", "fe80::1%eth0", "::1.2.3.4"]
CIDRS = [
    "10.0.0.0/8",
    "10.0.0.1/24",
    "0.0.0.0/0",
    "10.0.0.0/33",
    "10.0.0.0/08",
    "2001:db8::/32",
    "::/0",
    "::1/128",
    "10.0.0.0",
]
QUANTITIES = [
    "1",
    "0",
    "-2",
    "1000m",
    "1.5",
    "1.0",
    "1.5k",
    "1Gi",
    "1.5Gi",
    "2Ei",
    "100Ti",
    "1e3",
    "12e-1",
    "5n",
    "1E",
    "1GB",
    " 1",
]
VERSIONS = [
    "1.2.3",
    "1.10.0",
    "1.2.3-rc.1",
    "1.2.3-rc.10",
    "1.2.3-2",
    "1.2.3+b",
    "v1.2",
    "01.2.03",
    "1",
    "1.2-a",
    "1.2.3-01",
    "",
]
DURATIONS = ["0s", "1s", "1h30m", "-1.5h", "100ms", "1.000000001s", "2562047h"]
TIMES = ["2024-02-29T23:59:59Z", "2001-01-01T00:30:00.25+02:00", "1969-12-31T23:59:59.5Z", "9999-12-31T23:59:59Z"]
PATTERNS = [
    "a",
    "^a.*b$",
    "[a-c]+",
    "b*",
    "\\d+",
    "(?i)A",
    "a|ab",
    "^$",
    "[[:alpha:]]",
    "\\pL+",
    "[^\\s]{2}",
    "\\bb",
    "^[\\p{S}\\p{P}\\pN]+",
]
FORMATS = [
    "dns1123Label",
    "dns1123Subdomain",
    "dns1035Label",
    "qualifiedName",
    "labelValue",
    "uri",
    "uuid",
    "byte",
    "date",
]
FORMATS += ["dns1123LabelPrefix", "dns1123SubdomainPrefix", "dns1035LabelPrefix", "datetime"]


def quoted(texts):
    return ["'" + text.replace("\\", "\\\\") + "'" for text in texts]


def lines(text):
    return [form.strip() for line in text.strip().splitlines() for form in line.split(" ; ")]


#: For each type, its forms with no operand. `$` stands for `self` or `oldSelf`.
LEAVES = {
    "bool": ["true", "false", "$.flag", "has($.rare)", "has($.labels.a)", "has($.nothing)", "has($.?inner.rare)"],
    "int": [
        "0",
        "1",
        "2",
        "3",
        "-1",
        "0x1F",
        "9223372036854775807",
        "-9223372036854775808",
        "$.count",
        "$.rare",
        "$.a__dash__b",
    ],
    "small": ["0", "1", "1", "2", "3", "-1", "5"],
    "uint": ["0u", "1u", "7u", "18446744073709551615u"],
    "double": ["0.0", "1.0", "-2.5", "0.1", "1e6", "1234567.891", "1e-7", "1e308", "9007199254740993.0", "$.ratio"],
    "string": [*quoted(TEXTS), "r'\\n'", "'\\u00e9\\x41\\101\\t'", '"""a"b"""', "$.text", "$.text", "$.__namespace__"],
    "bytes": ["b''", "b'ab'", "b'\\xff\\000'", "$.data"],
    "duration": [*(f"duration('{text}')" for text in DURATIONS), "$.wait"],
    "time": [*(f"timestamp('{text}')" for text in TIMES), "$.at", "$.day"],
    "ints": ["[1, 2, 3]", "[3, 1, 1]", "[0]", "$.numbers", "$.set", "$.set"],
    "strings": ["['a', 'b']", "['b', '', 'a', 'b']", "$.words"],
    "map": ["{'a': 1, 'b': 2}", "{'a': 0}", "$.labels"],
    "items": ["$.keyed"],
    "object": ["$.inner"],
    "optional": ["$.?rare", "$.?inner.rare", "$.?nothing", "$.labels.?a"],
    "dyn": ["$.port", "dyn(null)"],
    "pattern": quoted(PATTERNS),
    "zone": quoted(["UTC", "+05:30", "-08:00", "-00:30", "02:00", "Europe/Paris"]),
    "urlText": quoted(URLS),
    "ipText": quoted(IPS),
    "cidrText": quoted(CIDRS),
    "quantityText": quoted(QUANTITIES),
    "versionText": quoted(VERSIONS),
    "order": ["<", "<=", ">", ">=", "==", "!="],
    "format": [f"format.{name}()" for name in FORMATS],
}

#: For each type, its forms with operands. `<int>` is an operand, and `<bool x:int>` one that has a variable.
FORMS = {
    "bool": lines("""
        !<bool> ; (<bool> && <bool>) ; (<bool> || <bool>) ; (<bool> || <bool> && <bool>) ; (<bool> ? <bool> : <bool>)
        (<int> <order> <int>) ; (<double> <order> <double>) ; (<string> <order> <string>) ; (<uint> <order> <uint>)
        (<int> < <double>) ; (<uint> >= <int>) ; (<double> > <uint>) ; (<bytes> <order> <bytes>)
        (<bool> <order> <bool>) ; (<duration> <order> <duration>) ; (<time> <order> <time>) ; (<dyn> <order> <dyn>)
        (<dyn> == <int>) ; (<ints> == <ints>) ; (<strings> != <strings>) ; (<map> == <map>) ; (<items> == <items>)
        (<object> == <object>) ; (<optional> == <optional>) ; (type(<dyn>) == string) ; (type(<dyn>) == type(<dyn>))
        <optional>.hasValue() ; (<int> in <ints>) ; (<string> in <map>) ; (<dyn> in <strings>) ; bool(<string>)
        has(<map>.b) ; <string>.contains(<string>) ; <string>.startsWith(<string>) ; <string>.endsWith(<string>)
        <string>.matches(<pattern>) ; <ints>.all(x, <bool x:int>) ; <strings>.exists(s, <bool s:string>)
        <ints>.exists_one(x, <bool x:int>) ; <map>.all(s, <bool s:string>) ; <ints>.exists(i, x, <bool i:int x:int>)
        <map>.all(s, x, <bool s:string x:int>) ; <items>.exists(o, o.name == <string> && has(o.rare))
        <ints>.isSorted() ; <strings>.isSorted() ; sets.contains(<ints>, <ints>) ; sets.equivalent(<ints>, <ints>)
        sets.intersects(<strings>, <strings>) ; isURL(<urlText>) ; (<url> == <url>) ; isIP(<ipText>)
        isCIDR(<cidrText>) ; ip.isCanonical(<ipText>) ; (<ip> == <ip>) ; <ip>.isLoopback() ; <ip>.isUnspecified()
        <ip>.isGlobalUnicast() ; <ip>.isLinkLocalUnicast() ; <ip>.isLinkLocalMulticast() ; <cidr>.containsIP(<ip>)
        <cidr>.containsIP(<ipText>) ; <cidr>.containsCIDR(<cidr>) ; (<cidr> == <cidr>.masked())
        isQuantity(<quantityText>) ; <quantity>.isInteger() ; <quantity>.isLessThan(<quantity>)
        (<quantity> == <quantity>) ; isSemver(<versionText>) ; isSemver(<versionText>, true)
        <version>.isGreaterThan(<version>) ; (<version> == <version>) ; <format>.validate(<string>).hasValue()
        <format>.validate(<string>).hasValue() ; format.named(<string>).hasValue()
        optional.ofNonZeroValue(<dyn>).hasValue() ; optional.ofNonZeroValue(<ints>).hasValue() ; has(<dyn>.a)
        <dyn>.?a.b.hasValue() ; (<dyn> && <bool>)
    """),
    "int": lines("""
        (<int> + <int>) ; (<int> - <int> * <int>) ; (<int> / <int>) ; (<int> % <int>) ; (-<int>)
        (<bool> ? <int> : <int>) ; size(<string>) ; <ints>.size() ; size(<map>) ; size(<bytes>) ; size(<items>)
        <ints>[<small>] ; <map>[<string>] ; <map>.a ; int(<double>) ; int(<string>) ; int(<uint>) ; int(<time>)
        int(<dyn>) ; <optional>.value() ; <optional>.orValue(<int>) ; <string>.indexOf(<string>)
        <string>.indexOf(<string>, <small>) ; <string>.lastIndexOf(<string>) ; <string>.lastIndexOf(<string>, <small>)
        <ints>.indexOf(<int>) ; <strings>.lastIndexOf(<string>) ; <ints>.sum() ; <ints>.min() ; <ints>.max()
        <ip>.family() ; <cidr>.prefixLength() ; <version>.minor() ; <quantity>.asInteger() ; sign(<quantity>)
        <quantity>.compareTo(<quantity>) ; <version>.compareTo(<version>) ; <duration>.getHours()
        <duration>.getMinutes() ; <duration>.getSeconds() ; <duration>.getMilliseconds() ; <time>.getFullYear()
        <time>.getMonth(<zone>) ; <time>.getDayOfYear() ; <time>.getDayOfMonth() ; <time>.getDate(<zone>)
        <time>.getDayOfWeek() ; <time>.getHours(<zone>) ; <time>.getMinutes(<zone>) ; <time>.getMilliseconds()
    """),
    "uint": lines(
        "(<uint> + <uint>) ; (<uint> - <uint>) ; (<uint> * <uint>) ; (<uint> % <uint>) ; uint(<int>) ; uint(<double>)"
    ),
    "double": lines("""
        (<double> + <double>) ; (<double> * <double>) ; (<double> / <double>) ; (-<double>) ; double(<int>)
        double(<string>) ; <quantity>.asApproximateFloat() ; [<double>, <double>].sum() ; [<double>, <double>].max()
    """),
    "string": lines("""
        (<string> + <string>) ; string(<int>) ; string(<double>) ; string(<bytes>) ; string(<duration>)
        string(<time>) ; string(<dyn>) ; string(<ip>) ; string(<cidr>) ; <strings>[<small>] ; <strings>.join()
        <strings>.join(<string>) ; <string>.charAt(<small>) ; <string>.lowerAscii() ; <string>.upperAscii()
        <string>.trim() ; strings.quote(<string>) ; <string>.replace(<string>, <string>)
        <string>.replace(<string>, <string>, <small>) ; <string>.find(<pattern>) ; <string>.substring(<small>)
        <string>.substring(<small>, <small>) ; <strings>.min() ; <url>.getScheme() ; <url>.getHost()
        <url>.getHostname() ; <url>.getPort() ; <url>.getEscapedPath() ; '%s'.format([<url>.getQuery()])
        '%d%%%x %X'.format([<int>, <int>, <string>]) ; '%b %o'.format([<bool>, <uint>])
        '%f %.2f'.format([<double>, <double>]) ; '%s'.format([[<double>, <time>, <duration>, <bytes>, null]])
        '%d'.format([<dyn>])
    """),
    "bytes": lines("bytes(<string>) ; (<bytes> + <bytes>)"),
    "duration": lines(
        "(<duration> + <duration>) ; (<duration> - <duration>) ; (<time> - <time>) ; duration(<string> + 's')"
    ),
    "time": lines("(<time> + <duration>) ; (<time> - <duration>) ; timestamp(<int>) ; timestamp($.text)"),
    "ints": lines("""
        [<int>, <int>] ; [?<optional>, <int>] ; (<ints> + <ints>) ; <ints>.filter(x, <bool x:int>)
        <ints>.map(x, <int x:int>) ; <strings>.map(s, <bool s:string>, <int s:string>)
        <ints>.transformList(i, x, <int i:int x:int>) ; <items>.map(o, o.?rare.orValue(0))
        optional.unwrap([<optional>, <optional>]) ; <ints>.sort() ; <ints>.distinct() ; <ints>.reverse()
        <ints>.slice(<small>, <small>) ; [<ints>, <ints>].flatten() ; lists.range(<small>)
        <ints>.sortBy(x, <int x:int>)
    """),
    "strings": lines("""
        [<string>] ; (<strings> + <strings>) ; <string>.split(<string>) ; <string>.split(<string>, <small>)
        <string>.findAll(<pattern>) ; <string>.findAll(<pattern>, <small>) ; <ints>.map(x, <string x:int>)
        <items>.map(o, o.name)
    """),
    "map": lines("""
        {<string>: <int>, 'b': <int>} ; {?'a': <optional>} ; <map>.transformMap(s, x, <int s:string x:int>)
        <strings>.transformMapEntry(i, s, {s: i})
    """),
    "items": ["(<items> + <items>)", "<items>.filter(o, has(o.rare))"],
    "optional": lines("""
        optional.of(<int>) ; optional.ofNonZeroValue(<int>) ; <ints>[?<small>] ; <map>[?<string>]
        <optional>.or(<optional>) ; <optional>.optMap(x, <int x:int>) ; <optional>.optFlatMap(x, <optional x:int>)
        <ints>.first() ; <ints>.last()
    """),
    "dyn": [f"dyn(<{name}>)" for name in ("int", "uint", "double", "string", "bool", "ints", "map")],
    "url": ["url(<urlText>)"],
    "ip": ["ip(<ipText>)", "ip(<ipText>)", "<cidr>.ip()"],
    "cidr": ["cidr(<cidrText>)", "cidr(<cidrText>)", "<cidr>.masked()"],
    "quantity": [*["quantity(<quantityText>)"] * 4, "<quantity>.add(<quantity>)", "<quantity>.sub(<int>)"],
    "version": ["semver(<versionText>)", "semver(<versionText>, true)"],
}

#: The types whose values a message can show, each as often as it is listed.
SHOWN = ["bool"] * 8 + ["int", "string"] * 4 + ["uint", "double", "duration", "time", "ints", "ints", "strings", "map"]


def expression(rng: random.Random):
    return of_type(rng, rng.choice(SHOWN), rng.choice([1, 1, 2, 2, 3]), {})


def of_type(rng, name, depth, variables):
    bound = [variable for variable, its_type in variables.items() if its_type == name]
    if name in LEAVES and (depth <= 0 or name not in FORMS):
        leaf = rng.choice(bound if bound and rng.choice([True, True, False]) else LEAVES[name])
        return leaf.replace("$.", rng.choice(["self.", "oldSelf."]))

    def operand(match):
        its_type, *declared = match[1].split()
        inner = variables | dict(declaration.split(":") for declaration in declared)
        return of_type(rng, its_type, depth - rng.choice([1, 1, 2]) + bool(declared), inner)

    form = rng.choice(FORMS[name]) if depth > 0 else FORMS[name][0]
    return re.sub(r"<(\w[\w :]*)>", operand, form.replace("$.", "self."))


def damaged(rng: random.Random, text):
    """The expression with a few characters lost, added or replaced."""
    at = rng.randrange(len(text))
    added = rng.choice(["", "", *"()[]{}.,?:'\"\\!-=&|u0e_ ", "in", " if ", "//", "1.", "b'", "has("])
    return text[:at] + added + text[at + rng.choice([0, 1, 1, 2]) :]


def spec_schema():
    def text(**more):
        return {"type": "string", "maxLength": 40} | more

    def array(items, **more):
        return {"type": "array", "maxItems": 4, "items": items} | more

    integer = {"type": "integer"}
    item = {"type": "object", "required": ["name"], "properties": {"name": text(), "rare": integer}}
    properties = {
        "flag": {"type": "boolean"},
        "count": integer,
        "rare": integer,
        "a-b": integer,
        "nothing": integer | {"nullable": True},
        "ratio": {"type": "number"},
        "text": text(),
        "namespace": text(),
        "data": text(format="byte"),
        "wait": text(format="duration"),
        "at": text(format="date-time"),
        "day": text(format="date"),
        "port": {"x-kubernetes-int-or-string": True},
        "numbers": array(integer),
        "set": array(integer, **{"x-kubernetes-list-type": "set"}),
        "words": array(text()),
        "keyed": array(item, **{"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]}),
        "labels": {"type": "object", "maxProperties": 3, "additionalProperties": integer},
        "inner": {"type": "object", "properties": {"rare": integer}, "x-kubernetes-preserve-unknown-fields": True},
    }
    return {"type": "object", "properties": properties}


def spec(rng: random.Random):
    def some(choices):
        return rng.sample(choices, rng.randint(0, min(3, len(choices))))

    def rare():
        return rng.choice([{}, {"rare": 1}, {"rare": 0}])

    return rare() | {
        "flag": rng.choice([True, False]),
        "count": rng.randint(-2, 9),
        "a-b": rng.randint(0, 2),
        "nothing": rng.choice([None, 1]),
        "ratio": rng.choice([2, 0.5, -1e21]),
        "text": rng.choice(TEXTS),
        "namespace": rng.choice(TEXTS),
        "data": rng.choice(["YQ==", "YWI=", "+/8="]),
        "wait": rng.choice([*DURATIONS, "3 days", "1w 2hours"]),
        "at": rng.choice(TIMES),
        "day": "2024-02-29",
        "port": rng.choice([80, 1, "a", "50%"]),
        "numbers": some([1, 1, 2, 3]),
        "set": some([1, 2, 3]),
        "words": some(TEXTS),
        "keyed": [{"name": name} | rare() for name in some(["a", "b"])],
        "labels": {key: rng.randint(0, 2) for key in some(["a", "b", "a-b"])},
        "inner": rare() | rng.choice([{}, {"extra": 1}, {"extra": 2}, {"other": 1}]),
    }
