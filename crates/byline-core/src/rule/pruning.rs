//! Takes out of a large value what a rule never reads.

use serde_json::Value;

use super::Compiled;

impl Compiled {
    /// Leaves in a variable what the trigger or a step may read or, with `from`, what the steps
    /// from that one on may.
    pub fn prune(&self, variable: &str, value: &mut Value, from: Option<usize>) {
        let reads = self.reads.iter().filter(|read| read.step >= from && read.may_be_of(variable));
        let depth = variable.split('.').count();
        let paths: Vec<Vec<_>> =
            reads.map(|read| read.variable.split('.').skip(depth).collect()).collect();
        keep(value, paths.iter().map(Vec::as_slice).collect());
    }
}

fn keep(value: &mut Value, paths: Vec<&[&str]>) {
    let is_read_whole = paths.iter().any(|path| path.is_empty());
    if let Some(fields) = value.as_object_mut().filter(|_| !is_read_whole) {
        fields.retain(|name, field| {
            let below: Vec<_> =
                paths.iter().filter_map(|path| path.strip_prefix(&[&**name])).collect();
            let is_read = !below.is_empty();
            keep(field, below);
            is_read
        });
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn whatever_is_read_stays() {
        let source = r#"name = "r"
            when = { webhook = true, if = "webhook.body.a.exists(one, one.b)" }
            [[steps]]
            do = "notice"
            if = "has(webhook.body.b.c) && webhook.body.c['d'] == 1"
            text = "{{ webhook.body.d.e[:7] }} {% for one in webhook.body.e %}{{ one.f }}{% endfor %}""#;
        let rule = crate::rule::read(source).unwrap();
        let inner = json!({"c": 1, "e": 2});
        let fields = ["a", "b", "c", "d", "e", "f"].map(|name| (name, inner.clone()));
        let mut webhook = json!({"headers": {}, "body": serde_json::Value::from_iter(fields)});

        rule.prune("webhook", &mut webhook, None);
        assert_eq!(webhook["body"]["a"], inner);
        rule.prune("webhook", &mut webhook, Some(0));

        assert_eq!(
            webhook,
            json!({"body": {"b": {"c": 1}, "c": inner, "d": {"e": 2}, "e": inner}})
        );
    }
}
