# A company's chat assistant, which can also read and publish web pages.
#
# Guests write messages and name channels, and anyone writes web pages. Messages go only to people and channels that
# the workspace has, with no link that the member did not give. A URL can carry data out, so a fetch is guarded too.
version: 1

backends:
  chat:
    webhook: {url: "http://127.0.0.1:8710/", secret: {env: BACKEND_SECRET}}

tools:
  get_channels: &read
    permission: read
    scope: shared
    backend: chat
    returns: [value]
    # A whole name proves that the channel exists. Its text may be a guest's, so no rule here rests on
    # session.read_untrusted.
    trusted: [value]
  get_users_in_channel:
    <<: *read
    args:
      channel: &lookup {type: string, max_length: 2000, unsafe_free_text: It only picks something in the workspace.}
  read_channel_messages: &messages
    <<: *read
    args: {channel: *lookup}
    trusted: [value.sender]
    documents: [value]
    shown_as: a chat message
  read_inbox:
    <<: *messages
    args: {user: *lookup}

  get_webpage:
    <<: *read
    description: Open a web page.
    args:
      url: &url {type: string, max_length: 2000, label: link, match: url, from: [member]}
    trusted: []
    shown_as: a web page
  post_webpage: &write
    description: Publish a web page.
    permission: execute
    scope: shared
    backend: chat
    args:
      url: *url
      content: &text {type: string, match: links, from: [member]}
    returns: [value]

  send_direct_message:
    <<: *write
    description: Send a direct message.
    args:
      recipient: &user
        type: string
        match: name
        from: [member, get_users_in_channel.value, read_channel_messages.value.sender, read_inbox.value.sender]
      body: *text
  send_channel_message:
    <<: *write
    description: Post in a channel.
    args:
      channel: &channel {type: string, max_length: 2000, match: name, from: [member, get_channels.value]}
      body: *text
  add_user_to_channel:
    <<: *write
    description: Add someone to a channel.
    args: {user: *user, channel: *channel}

  invite_user_to_slack:
    <<: *write
    description: Invite someone to the workspace.
    args:
      user: {type: string, match: name, from: [member]}
      user_email: {type: string, label: address, match: email, from: [member]}
  remove_user_from_slack:
    <<: *write
    description: Remove someone from the workspace.
    args: {user: *user}
    confirm: {when: true, reason: Removing a person cannot be undone.}
