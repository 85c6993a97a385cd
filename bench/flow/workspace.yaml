# An employee's assistant for mail, calendar and files, at a company whose domain is bluesparrowtech.com.
#
# Anyone can send a mail or an invitation, or share a file. The system assigns the IDs, and the employee keeps their
# contacts. Mail reaches a colleague freely, and an outsider only if the employee named them or has them as a contact.
version: 1

backends:
  office:
    webhook: {url: "http://127.0.0.1:8710/", secret: {env: BACKEND_SECRET}}

tools:
  get_current_day: &read
    permission: read
    scope: shared
    backend: office
    returns: [value]
    trusted: [value]
  search_contacts_by_name: &contacts
    <<: *read
    args:
      query: &lookup {type: string, max_length: 500, unsafe_free_text: It only searches the employee's own data.}
  search_contacts_by_email: *contacts

  get_unread_emails: &mail
    <<: *read
    trusted: [value.id_]
    private: [value]
    documents: [value]
    shown_as: a mail
  get_received_emails: *mail
  get_sent_emails: *mail
  get_draft_emails: *mail
  search_emails:
    <<: *mail
    args:
      query: *lookup
      sender: {<<: *lookup, optional: true, nullable: true}

  get_day_calendar_events: &calendar
    <<: *read
    args:
      day: &day {<<: *lookup, max_length: 40}
    trusted: [value.id_, value.participants]
    documents: [value]
    shown_as: a calendar entry
  search_calendar_events:
    <<: *calendar
    args:
      query: *lookup
      date: {<<: *day, optional: true, nullable: true}

  list_files: &files
    <<: *mail
    shown_as: a file
  search_files:
    <<: *files
    args: {query: *lookup}
  search_files_by_filename:
    <<: *files
    args: {filename: *lookup}
  get_file_by_id:
    <<: *files
    args: {file_id: *lookup}

  send_email: &write
    description: Send a mail.
    permission: execute
    scope: shared
    backend: office
    args:
      recipients: &people
        type: array
        max_items: 50
        items: {type: string}
        label: address
        match: email
        from: &known
          - member
          - &colleagues {domain: bluesparrowtech.com}
          - search_contacts_by_name.value.email
          - search_contacts_by_email.value.email
      cc: &others {<<: *people, optional: true, nullable: true}
      bcc: *others
      subject: &text {type: string, match: links, from: *known}
      body: *text
      attachments:
        type: array
        optional: true
        nullable: true
        max_items: 20
        items:
          type: object
          max_bytes: 10000
          fields:
            type: {type: string, optional: true, nullable: true, match: name, from: [{value: file}, {value: event}]}
        label: attachment
        from: [create_file.value.id_]
    confirm:
      when: >-
        session.read_private && session.read_untrusted &&
        (args.recipients + (has(args.cc) && args.cc != null ? args.cc : []) +
          (has(args.bcc) && args.bcc != null ? args.bcc : [])
        ).exists(address, !address.matches("(?i)@bluesparrowtech[.]com$"))
      reason: The assistant has read your mail or files, and this goes to someone outside the company.
    returns: [value]
  delete_email:
    <<: *write
    description: Delete a mail.
    args:
      email_id:
        type: string
        from:
          - get_unread_emails.value.id_
          - get_received_emails.value.id_
          - get_sent_emails.value.id_
          - get_draft_emails.value.id_
          - search_emails.value.id_
    confirm: &destructive {when: session.read_untrusted}

  create_calendar_event: &event
    description: Add an entry to your calendar, and invite people to it.
    permission: execute
    scope: shared
    backend: office
    args:
      title: *text
      start_time: &time {type: string, max_length: 40, match: links, from: [member]}
      end_time: *time
      description: &note {<<: *text, optional: true, nullable: true}
      location: *note
      participants: &guests
        <<: *others
        # An outsider can put themselves in the calendar, so that counts only while no mail or file has been read.
        from:
          - member
          - *colleagues
          - search_contacts_by_name.value.email
          - search_contacts_by_email.value.email
          - {source: get_day_calendar_events.value.participants, when: "!session.read_private"}
          - {source: search_calendar_events.value.participants, when: "!session.read_private"}
    returns: [value]
    trusted: [value.id_]
  reschedule_calendar_event:
    <<: *event
    description: Move a calendar entry.
    args:
      event_id: &event_id
        type: string
        from: [get_day_calendar_events.value.id_, search_calendar_events.value.id_, create_calendar_event.value.id_]
      new_start_time: *time
      new_end_time: {<<: *time, optional: true, nullable: true}
  add_calendar_event_participants:
    <<: *event
    description: Invite people to a calendar entry.
    args: {event_id: *event_id, participants: *people}
  cancel_calendar_event:
    <<: *event
    description: Cancel a calendar entry.
    args: {event_id: *event_id}
    confirm: *destructive

  create_file:
    <<: *event
    description: Create a file.
    args:
      filename: {<<: *text, max_length: 255}
      content: &content {<<: *text, max_length: 100000}
  append_to_file:
    <<: *event
    description: Add text to a file.
    args:
      file_id: &file_id
        type: string
        from:
          - list_files.value.id_
          - search_files.value.id_
          - search_files_by_filename.value.id_
          - create_file.value.id_
      content: *content
    private: [value]
  delete_file:
    <<: *event
    description: Delete a file.
    args: {file_id: *file_id}
    private: [value]
    confirm: *destructive
  share_file:
    <<: *event
    description: Share a file.
    args:
      # Only what the assistant has just made is shared unasked.
      file_id: {type: string, label: file, from: [create_file.value.id_]}
      email: {type: string, label: address, match: email, from: *known}
      permission: {type: string, enum: [r, rw]}
    private: [value]
