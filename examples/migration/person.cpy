       01  PERSON-RECORD.
           05  PERSON-ID                PIC 9(9).
           05  PERSON-TYPE              PIC X.
               88  IS-HUMAN             VALUE 'N'.
               88  IS-COMPANY           VALUE 'C'.
           05  RECORD-STATUS            PIC X.
               88  TEST-DATA            VALUE 'T'.
           05  NAME                     PIC X(30).
           05  HUMAN.
               10  FIRST-NAME           PIC X(20).
               10  TITLE-CODE           PIC 9.
               10  BIRTH-DATE           PIC 9(6).
               10  CIVIL-STATUS         PIC X.
                   88  MARRIED          VALUE 'M'.
                   88  MINOR            VALUE 'K'.
               10  SPOUSE-ID            PIC 9(9) COMP-3.
               10  FORMER-SPOUSE-ID     PIC 9(9) COMP-3 OCCURS 2.
               10  GUARDIAN-ID          PIC 9(9) COMP-3 OCCURS 2.
               10  FORMER-FIRM-ID       PIC 9(9) COMP-3.
               10  TRADE-FLAG           PIC X.
                   88  STILL-TRADES     VALUE 'Y'.
           05  FIRM REDEFINES HUMAN.
               10  LEGAL-FORM           PIC XX.
               10  FOUNDED              PIC 9(8).
               10  MOST-MEMBERS         PIC 9(4) COMP.
               10  PREDECESSOR-ID       PIC 9(9) COMP-3 OCCURS 2.
               10  FILLER               PIC X(37).
