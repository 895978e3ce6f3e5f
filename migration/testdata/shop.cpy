       01  SHOP.
           05  SHOP-ID  PIC 999.
           05  NAME     PIC X(20).
