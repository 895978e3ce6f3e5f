# From four unsorted tapes that are about accounts, to a database that is about persons.
name: firm
schema: schema.sql

sources:
  person:
    file: persons.dat
    copybook: person.cpy
    key: PERSON_ID
    views: ["HUMAN:PERSON-TYPE=N,E", "FIRM:IS-COMPANY"]
  address: {file: addresses.dat, copybook: address.cpy, key: ADDRESS_KEY}
  bank:    {file: banks.dat, copybook: bank.cpy, key: PERSON_ID}
  account: {file: accounts.dat, copybook: account.cpy, key: ACCOUNT_ID, recfm: VB}

links:
  - {from: address.PERSON_ID, to: person, back: addresses}
  - {from: bank.PERSON_ID, to: person, back: banks}
  - {from: account.HOLDER_ID, to: person, as: holder, back: accounts}
  - {from: account.JOINT_HOLDER_ID, to: person, as: jointHolder, back: jointAccounts}
  - {from: person.SPOUSE_ID, to: person, as: spouse, before: person.MARRIED}
  - {from: person.FORMER_SPOUSE_ID, to: person, as: formerSpouses, before: person.MARRIED}
  - {from: person.GUARDIAN_ID, to: person, as: guardians, before: person.MINOR}
  - {from: person.PREDECESSOR_ID, to: person, as: predecessors, before: true}
  - {from: person.FORMER_FIRM_ID, to: person, as: formerFirm, before: true}

codes:
  titles: {0: null, 1: Dr., 2: Prof.}
  products: {C: current, S: savings, L: loan}
  legalForms: {GP: general partnership, LP: limited partnership, LC: limited company}
  # What a co-owner's own business is, by the form of the old firm. That of a limited company stays with the company.
  successorForms: {GP: sole trader, LP: registered merchant}

constants:
  soleTradersFrom: date("2005-01-01")
  businessIds: 1_000_000_000
  businessAccountIds: 50

leaveOut:
  - name: testData
    source: person
    when: person.TEST_DATA
    also: concat(person.addresses, person.banks, person.accounts)

useCases:
  - name: formerCoOwner
    root: person
    when: >-
      person.STILL_TRADES && person.formerFirm != null
      && person.formerFirm.MOST_MEMBERS > 1 && person.formerFirm.LEGAL_FORM in successorForms
    mappers: [humans, businesses, splitHoldings]
  - {name: human, root: person, when: person.IS_HUMAN, mappers: [humans, holdings]}
  - name: oneMemberCompany
    root: person
    when: >-
      person.IS_COMPANY && person.MOST_MEMBERS == 1
      && none(person.predecessors, .MOST_MEMBERS > 1)
      && parseDate(person.FOUNDED, "YYYYMMDD") > soleTradersFrom
    mappers: [soleMembers, holdings]
  - {name: company, root: person, when: person.IS_COMPANY, mappers: [companies, holdings]}

mappers:
  humans:
    table: persons
    columns:
      id: person.PERSON_ID
      kind: '"natural"'
      name: person.NAME
      first_name: person.FIRST_NAME
      title: titles[person.TITLE_CODE]
      born: parseDate(person.BIRTH_DATE, "YYMMDD", 1930)
      spouse_id: person.spouse?.PERSON_ID
    children: {formerSpouses: person.formerSpouses, guardians: person.guardians, addresses: person.addresses, banks: person.banks}
  soleMembers:
    table: persons
    columns: {id: person.PERSON_ID, kind: '"natural"', name: person.NAME}
    children: &ofCompanies {predecessors: person.predecessors, addresses: person.addresses, banks: person.banks}
  companies:
    table: persons
    columns:
      id: person.PERSON_ID
      kind: '"legal"'
      name: person.NAME
      founded: parseDate(person.FOUNDED, "YYYYMMDD")
      legal_form: legalForms[person.LEGAL_FORM]
    children: *ofCompanies
  businesses:
    table: persons
    columns:
      id: person.PERSON_ID + businessIds
      kind: '"legal"'
      name: person.FIRST_NAME + " " + person.NAME
      legal_form: successorForms[person.formerFirm.LEGAL_FORM]
    children: {owners: person, predecessors: person.formerFirm}

  # One person can be in several others' relations, so these mappers repeat.
  formerSpouses: {table: relations, repeat: true, columns: {person_id: parent.id, kind: '"former spouse"', related_id: person.PERSON_ID}}
  guardians:     {table: relations, repeat: true, columns: {person_id: parent.id, kind: '"guardian"', related_id: person.PERSON_ID}}
  predecessors:  {table: relations, repeat: true, columns: {person_id: parent.id, kind: '"predecessor"', related_id: person.PERSON_ID}}
  owners:        {table: relations, repeat: true, columns: {person_id: parent.id, kind: '"owner"', related_id: person.PERSON_ID}}

  addresses:
    columns: {person_id: parent.id, number: address.ADDRESS_NO, street: address.STREET, postal_code: digits(address.POSTAL_CODE), city: address.CITY}
  banks:
    table: bank_details
    columns:
      person_id: parent.id
      iban: bank.IBAN
      mandate: parseDate(bank.MANDATE_DATE, "YYYYDDD")

  # Both holders reach a joint account, which is written once.
  holdings:
    children: {accounts: "concat(person.accounts, person.jointAccounts)"}
  accounts:
    columns: &account
      id: account.ACCOUNT_ID
      holder_id: account.HOLDER_ID
      joint_holder_id: account.jointHolder?.PERSON_ID
      product: products[account.PRODUCT_CODE]
      opened: parseDate(account.OPENED, "YYYYMMDD")
      balance: account.BALANCE
    children: {postings: account.POSTING}
  postings:
    columns: &posting
      account_id: parent.id
      number: item.POSTING_NO
      booked: parseDate(item.BOOKED, "YYMMDD", 1970)
      amount: item.AMOUNT
      purpose: item.PURPOSE

  # Side 0 is the natural person and side 1 the business. allocate loses no cent.
  splitHoldings:
    children: {splitAccounts: person.accounts}
  splitAccounts:
    require: {the business's share is at most 100%: account.BUSINESS_SHARE <= 100}
    let: {shares: "[100 - account.BUSINESS_SHARE, account.BUSINESS_SHARE]"}
    children: {accountSides: "filter([0, 1], shares[#] > 0)"}
  accountSides:
    table: accounts
    let: {side: item}
    columns:
      <<: *account
      id: account.ACCOUNT_ID + side * businessAccountIds
      holder_id: account.HOLDER_ID + side * businessIds
      balance: allocate(account.BALANCE, shares)[side]
    children: {postingSides: account.POSTING}
  postingSides:
    table: postings
    columns:
      <<: *posting
      amount: allocate(item.AMOUNT, shares)[side]

totals:
  - {source: account.BALANCE, target: accounts.balance}
  - {source: account.AMOUNT, target: postings.amount}
