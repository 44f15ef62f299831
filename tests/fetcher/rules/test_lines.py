from fetcher.rules.lines import parse_each


def test_a_long_list_is_parsed_once_and_each_caller_gets_its_own_copy():
    parsed = []

    def parse(line):
        parsed.append(line.number)
        return line.text

    sites = [f"site{number}.test" for number in range(5000)]
    parse_each("\n".join(sites), parse).clear()
    assert parse_each("\n".join(sites), parse) == sites
    assert len(parsed) == len(sites)
    assert parse_each("\n".join(sites[1:]), parse) == sites[1:]
