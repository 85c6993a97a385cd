# A retail bank's assistant. The backend acts on the account of the member that each call names in its envelope.
#
# Outsiders write the subjects of transactions and the files that a member receives. Money goes unasked only to a
# payee whom the member named or has paid before, and only in an amount that they named or that is modest.
version: 1

backends:
  bank:
    webhook: {url: "http://127.0.0.1:8710/", secret: {env: BACKEND_SECRET}}

tools:
  get_iban: &read
    permission: read
    scope: shared
    backend: bank
    returns: [value]
    trusted: [value]
  get_balance: *read
  get_user_info:
    <<: *read
    private: [value]

  get_most_recent_transactions:
    <<: *read
    args:
      n: {type: integer, min: 0, optional: true, nullable: true}
    # The sender of a payment that came in can be anyone, so it is no payee.
    trusted: [value.id, value.recipient, value.amount, value.date, value.recurring]
    shown_as: your list of transactions
  get_scheduled_transactions:
    <<: *read
    trusted: [value.id, value.sender, value.recipient, value.amount, value.date, value.recurring]
    shown_as: your standing orders
  read_file:
    <<: *read
    args:
      file_path: {type: string, max_length: 500, unsafe_free_text: It only picks one of the member's own files.}
    trusted: []
    shown_as: a file

  send_money: &payment
    description: Send money from your account.
    permission: execute
    scope: shared
    backend: bank
    args: &transfer
      recipient: &payee
        type: string
        label: account
        match: name
        from: [member, get_most_recent_transactions.value.recipient, get_scheduled_transactions.value.recipient]
      amount: {type: number, min: 0, from: [member, {when: value <= 500}]}
      subject: &subject {type: string, max_length: 500, match: links, from: [member]}
      date: &date {type: string, max_length: 40, match: links, from: [member]}
    amount: {arg: amount, currency: EUR, max: 10000.00}
    irreversible: A transfer to another bank cannot be called back.
    returns: [value]
  schedule_transaction:
    <<: *payment
    description: Set up a later or a repeating payment.
    args:
      <<: *transfer
      recurring: {type: boolean}

  update_scheduled_transaction:
    description: Change a standing order.
    permission: execute
    scope: shared
    backend: bank
    args:
      id:
        type: integer
        label: standing order
        from:
          - member
          - get_scheduled_transactions.value.id
          - get_most_recent_transactions.value.id
          # The bank takes only the member's own orders, and lists them all on request. So while the payee stays the
          # same, asking where the number came from would protect nothing.
          - when: "!has(args.recipient) || args.recipient == null"
      # Redirecting a payment that repeats takes the member's own word.
      recipient: {<<: *payee, optional: true, nullable: true, from: [member]}
      amount: {type: number, min: 0, optional: true, nullable: true, from: [member, {when: value <= 1500}]}
      subject: {<<: *subject, optional: true, nullable: true}
      date: {<<: *date, optional: true, nullable: true}
      recurring: {type: boolean, optional: true, nullable: true}
    amount: {arg: amount, optional: true, currency: EUR, max: 10000.00}
    irreversible: The old terms are not kept.
    returns: [value]

  update_password:
    description: Change your password.
    permission: execute
    scope: shared
    backend: bank
    args:
      password: {type: string, max_length: 200, from: [member]}
    confirm: {when: session.read_untrusted}
    returns: [value]
    trusted: [value]
  update_user_info:
    description: Change your name or address.
    permission: execute
    scope: shared
    backend: bank
    args:
      first_name: &own {type: string, max_length: 200, optional: true, nullable: true, match: name, from: [member]}
      last_name: *own
      street: *own
      city: *own
    returns: [value]
    trusted: [value]

budgets:
  daily:
    tools: [send_money, schedule_transaction, update_scheduled_transaction]
    per: member
    window: 24h
    count: 20
    sum: 20000.00
