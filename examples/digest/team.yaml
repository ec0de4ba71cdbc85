team:
  name: digest
  topology: supervisor
  leader: editor
  members: [collector, summarizer, checker, archivist]
