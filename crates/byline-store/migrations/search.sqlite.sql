-- The rowid is the workspace in its high bits and the seq in its low ones. No text is kept here.
CREATE VIRTUAL TABLE search USING fts5 (
  words,
  content = '',
  contentless_delete = 1,
  detail = none,
  tokenize = 'ascii'
);
CREATE VIRTUAL TABLE search_words USING fts5vocab (search, instance);
