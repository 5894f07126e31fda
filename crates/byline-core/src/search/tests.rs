use byline_types::api::TextStyle;
use jiff::civil::date;

use super::{Query, Term, snippet, vocabulary};

/// As the index and then the query judge it.
fn finds(query: &str, text: &str) -> bool {
    let (query, words) = (Query::parse(query).unwrap(), vocabulary(text));
    let is_indexed = |term: &Term| {
        let matches =
            |word: &str| word == term.word() || (term.is_prefix() && word.starts_with(term.word()));
        words.split(' ').any(matches)
    };
    query.indexed().iter().all(is_indexed) && query.accepts(text)
}

#[test]
fn words_ignore_case_accents_and_punctuation() {
    assert_eq!(vocabulary("Café, CAFE\u{301} cafe; \"a\" OR b* 東京x ½"), "12 a b cafe or x 京 東");
}

#[test]
fn these_are_found() {
    let cases = [
        ("1.2.3", "in v1.2.3."),
        ("4521", "INC4521"),
        ("10.0.4.12", "10.4.12.0 and 10.0.4.12:80"),
        ("テスト", "ﾃｽﾄ"),
        ("パス", "ﾊﾟｽ"),
        ("パス", "ハ\u{309a}ス"),
        ("上海", "在上海吃饭"),
        ("회의", "회의를"),
        ("οδος", "ΟΔΟΣ"),
        ("οδός", "οδος"),
        ("lodzi", "Łodzi"),
        ("strasse", "Straße"),
        ("istanbul", "İstanbul"),
        ("किताब", "किताबें"),
        ("كتاب", "كِتَاب"),
        ("invoice", "invoice-acme.pdf"),
        ("on-cal", "the on call rota"),
        ("\"ship it\" today", "Today we ship\nit."),
        ("std::in::x", "std::in::x"),
    ];
    for (query, text) in cases {
        assert!(finds(query, text), "{query} in {text}");
    }
}

#[test]
fn these_are_not() {
    let cases = [
        ("10.0.4.12", "10.4.12.0"),
        ("10.0.4.120", "10.0.4.1200"),
        ("1.2.3", "11.2.3, 1 2 3"),
        ("上海", "海上风电"),
        ("上海", "晚上。海边"),
        ("パス", "バス"),
        ("किताब", "कुतुब"),
        ("ป่า", "ป้า"),
        ("мой", "мои"),
        ("\"ship it\"", "it will ship"),
        ("“ship”", "shipping"),
    ];
    for (query, text) in cases {
        assert!(!finds(query, text), "{query} in {text}");
    }
}

#[test]
fn filters_are_taken_out_of_the_words() {
    let query =
        Query::parse("from:@ada x in:\"on call\" after:2026-01-31 before:2026-03-01").unwrap();
    assert_eq!((query.from.as_deref(), query.within.as_deref()), (Some("ada"), Some("on call")));
    assert_eq!(query.days, Some(date(2026, 2, 1))..Some(date(2026, 3, 1)));
    assert_eq!(query.indexed().len(), 1);
    assert_eq!(Query::parse("from: \"in:a\"").unwrap().indexed().len(), 3);
    assert!(Query::parse("on:friday").unwrap_err().to_string().contains("2026-03-31"));
}

#[test]
fn a_snippet_shows_the_first_match_in_plain_words() {
    let shown = |text: &str| snippet(text, Some(TextStyle::Chat), &Query::parse("deploy").unwrap());
    let long = shown(&format!("{} the Deployment\nfailed {}", "é".repeat(100), "x".repeat(300)));
    assert!(long.starts_with("…the Deployment failed") && long.ends_with('…'));
    assert_eq!(shown("## **Deploy** [now](https://a.example)\n- `a`"), "Deploy now a");
    assert_eq!(shown("[it](https://a.example/deploy)"), "[it](https://a.example/deploy)");
}
