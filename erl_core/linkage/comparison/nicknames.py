"""English given names that stand for one another. The settings can replace this list."""

_GROUPS = """
abigail abby gail; albert al bert bertie; alexander alex alec sandy sasha; alexandra alex sandra sasha; alfred alf
alfie fred; amanda mandy; andrew andy drew; ann anne anna annie nancy; anthony tony; arthur art artie; barbara barb
babs; benjamin ben benny; catherine katherine kathryn kathleen cathy kathy kate katie kitty; charles charlie chuck
chas; charlotte lottie; christine christina chris tina; christopher chris kit; cynthia cindy; daniel dan danny; david
dave davy; deborah debra deb debbie; donald don donnie; dorothy dot dolly; douglas doug; edward ed eddie ted ned;
eleanor ellen ellie nell nora; elizabeth liz lizzie beth betty betsy eliza libby; eugene gene; florence flo; frances
fran fanny; francis frank; frederick fred freddie; geoffrey jeffrey geoff jeff; gerald gerry jerry; gregory greg;
harold hal harry; helen nell; henry harry hank; herbert herb bert; isabel isabella bella izzy; jacob jake; jacqueline
jackie; james jim jimmy jamie; jennifer jen jenny; jessica jess jessie; john jack johnny; jonathan jon; joseph joe
joey; josephine jo josie; joshua josh; judith judy; kenneth ken kenny; lawrence laurence larry laurie; leonard len
lenny leo; margaret maggie meg peggy marge madge; martha marty mattie; mary molly polly mae; matthew matt; michael
mike mick mickey; nathaniel nathan nat nate; nicholas nick nicky; oliver ollie; pamela pam; patricia pat patty trish;
patrick pat paddy; peter pete; philip phillip phil; raymond ray; rebecca becky becca; richard dick rick rich richie;
robert bob bobby rob robbie bert; ronald ron ronnie; samantha sam; samuel sam sammy; sarah sara sally; stephen steven
steve; susan sue susie; theodore theo ted; theresa teresa terry tess; thomas tom tommy; timothy tim; victoria vicky
tori; vincent vince; virginia ginny; walter walt wally; william bill billy will willie liam; zachary zach
"""

BUILT_IN = tuple(tuple(group.split()) for group in _GROUPS.split(";"))
