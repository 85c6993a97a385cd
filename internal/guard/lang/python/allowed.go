package python

import (
	"strings"

	"github.com/interlock/interlock/internal/guard/model"
)

// Code has no power but what builtins, modules and attributes give it. These lists hold those that give none, in any
// combination: nothing here opens a file by name, evaluates text, or hands out a module, a frame or a class of file.
const (
	keywords = "and as assert break continue def del elif else except finally for global if in is lambda nonlocal " +
		"not or pass raise return try while with yield True False None"
	builtins = "abs all any ascii bin bool bytearray bytes callable chr complex dict dir divmod enumerate exit " +
		"filter float format frozenset hasattr hash hex id int isinstance issubclass iter len list map max min next " +
		"oct ord pow print quit range repr reversed round set slice sorted str sum tuple zip __name__ " +
		"AssertionError AttributeError BaseException Exception FileNotFoundError ImportError IndexError KeyError " +
		"KeyboardInterrupt ModuleNotFoundError NameError OSError RuntimeError StopIteration SystemExit TypeError " +
		"UnicodeDecodeError UnicodeEncodeError ValueError ZeroDivisionError"
	// reserved names may not be bound, since the binding may never run. They are the builtins of Python 2 and 3 that
	// have some power, and the keywords whose statements are not read.
	reserved = "apply breakpoint buffer compile copyright credits delattr eval exec execfile file getattr globals " +
		"help input license locals memoryview open print raw_input reload setattr super type vars " +
		"_IncompleteInputError IndentationError SyntaxError TabError async await case class from import"

	attributes = "add append clear copy count difference discard extend fromkeys get index insert intersection " +
		"issubset issuperset items keys most_common pop popitem popleft appendleft remove reverse setdefault sort " +
		"symmetric_difference union update values " +
		"capitalize casefold center decode encode endswith expandtabs find fromhex hex isalnum isalpha isascii " +
		"isdecimal isdigit isidentifier islower isnumeric isspace isupper join ljust lower lstrip partition " +
		"removeprefix removesuffix replace rfind rindex rjust rpartition rsplit rstrip split splitlines startswith " +
		"strip title upper zfill bit_length from_bytes to_bytes is_integer real imag " +
		"close flush mode name read readline readlines seek tell write writelines writeheader writerow writerows " +
		"end findall finditer fullmatch group groupdict groups match pattern search span start sub subn " +
		"astimezone date day days fromisoformat fromtimestamp hour isoformat minute month now second seconds " +
		"strftime strptime timestamp today total_seconds utc utcfromtimestamp utcnow weekday year " +
		"digest hexdigest major minor args lineno " +
		"T all any astype dtype max mean min ndim prod reshape shape size std sum tolist"
	// labels are attributes that only describe, and so may be asked of anything.
	labels = "__version__ __file__ __name__ __module__ __doc__"

	// libraries do nothing when they are imported, but define things.
	libraries = "abc argparse asyncio dataclasses enum io logging packaging pathlib sqlite3 ssl typing unittest " +
		"aiohttp anthropic astropy attr boto3 bs4 celery click cryptography cv2 django docutils fastapi flask httpx " +
		"jax jinja2 langchain lxml matplotlib mypy networkx openai pandas PIL polars psycopg psycopg2 pyarrow " +
		"pydantic pylint pytest redis requests rich scipy seaborn setuptools sklearn sphinx sqlalchemy starlette " +
		"sympy tensorflow torch torchvision transformers urllib3 uvicorn werkzeug xarray"
)

// modules lists the members that may be used as any other value.
var modules = [...]struct{ name, members string }{
	{"ast", "dump literal_eval"},
	{"base64", "b32decode b32encode b64decode b64encode urlsafe_b64decode urlsafe_b64encode"},
	{"binascii", "crc32 hexlify unhexlify"},
	{"collections", "Counter OrderedDict defaultdict deque"},
	{"copy", "copy deepcopy"},
	{"csv", "DictReader DictWriter reader writer"},
	{"datetime", "UTC date datetime time timedelta timezone"},
	{"decimal", "Decimal"},
	{"difflib", "get_close_matches ndiff unified_diff"},
	{"fnmatch", "fnmatch fnmatchcase"},
	{"fractions", "Fraction"},
	{"functools", "cmp_to_key partial reduce"},
	{"hashlib", "blake2b md5 sha1 sha256 sha512"},
	{"html", "escape unescape"},
	{"itertools", "accumulate chain combinations count groupby islice permutations product repeat zip_longest"},
	{"json", "JSONDecodeError dump dumps load loads"},
	{"math", "ceil comb cos e exp factorial floor gcd inf isclose isinf isnan log log10 log2 nan pi pow sin sqrt tan"},
	{
		"numpy",
		"abs all allclose any arange argmax argmin argsort array array_equal asarray concatenate cumsum datetime64 " +
			"diff dot dtype exp eye float32 float64 full inf int32 int64 isclose isnan linspace log max mean median " +
			"min nan ones percentile pi prod round sort sqrt stack std sum take timedelta64 uint8 unique where zeros",
	},
	{"operator", "add itemgetter mul"},
	{"os", "getcwd cpu_count linesep name sep"},
	{"os.path", "basename dirname join normpath splitext"},
	{"platform", "machine python_implementation python_version system"},
	{"pprint", "pformat pprint"},
	{"random", "choice randint random sample seed shuffle uniform"},
	{
		"re",
		"A ASCII DOTALL I IGNORECASE M MULTILINE S VERBOSE X compile error escape findall finditer fullmatch match " +
			"search split sub subn",
	},
	{"shlex", "join quote split"},
	{"statistics", "mean median pstdev quantiles stdev variance"},
	{"string", "ascii_letters ascii_lowercase ascii_uppercase digits punctuation"},
	{"struct", "calcsize pack unpack"},
	{"sys", "argv executable exit maxsize platform prefix stderr stdin stdout version version_info"},
	{"textwrap", "dedent fill indent shorten wrap"},
	{"time", "gmtime localtime monotonic perf_counter sleep strftime time"},
	{"toml", "dumps loads"},
	{"tomli", "load loads"},
	{"tomllib", "load loads"},
	{"unicodedata", "category combining east_asian_width lookup name normalize"},
	{"urllib.parse", "parse_qs quote quote_plus unquote urlencode"},
	{"uuid", "UUID uuid4"},
	{"yaml", "YAMLError dump safe_dump safe_load safe_load_all"},
}

// allowedMember takes a full name, such as os.path.join.
func allowedMember(full string) bool {
	for _, module := range &modules {
		if member, found := strings.CutPrefix(full, module.name+"."); found && model.In(module.members, member) {
			return true
		}
	}
	return false
}

func knownPackage(top string) bool {
	for _, module := range &modules {
		if strings.HasPrefix(module.name+".", top+".") {
			return true
		}
	}
	return model.In(libraries, top)
}

// plainFormat is false for a template that reaches into its arguments, as {0.__globals__} does.
func plainFormat(template string) bool {
	for _, rest := range strings.Split(template, "{")[1:] {
		if end := strings.IndexAny(rest, "}:!.["); end >= 0 && (rest[end] == '.' || rest[end] == '[') {
			return false
		}
	}
	return true
}
