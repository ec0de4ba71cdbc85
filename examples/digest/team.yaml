team:
  name: digest
  topology: supervisor
  leader: editor
  members: [collector, summarizer-en, summarizer-zh, checker, archivist]
